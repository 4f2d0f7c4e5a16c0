# Run by `make generate`, which puts the pinned plugins on PATH.
version: v2
inputs:
  - directory: proto
    # Both languages have a library for google.rpc.
    exclude_paths: [proto/google]
plugins:
  - local: [python3, scripts/protoc_gen_python.py]
    out: python
    strategy: all
  - local: protoc-gen-go
    out: clients/go
    # KFP's messages go into this module too, so that it needs none of Kubeflow's.
    opt: &go_packages
      - module=kfpod
      - Mkfpod/v1/extras.proto=kfpod/gen/kfpodv1
      - Mkfpod/v1/policy.proto=kfpod/gen/kfpodv1
      - Mkfpod/v1/pod_service.proto=kfpod/gen/kfpodv1
      - Mkubernetes_executor_config.proto=kfpod/gen/kubernetesplatform
      - Mpipeline_spec.proto=kfpod/gen/pipelinespec
  - local: protoc-gen-go-grpc
    out: clients/go
    opt: *go_packages
