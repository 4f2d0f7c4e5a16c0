# A site policy to start from. Try it with:
#   kfpod check examples/train/pipeline.yaml --policy examples/site-policy.yaml -n team-vision
rules:
# Every pod of a run pulls from the site's registry, and may use the nodes that are kept for pipelines.
- name: pipeline-pool
  match: {roles: [task, driver, importer]}
  set:
    imagePullSecret: [{secretName: registry-login}]
    tolerations: [{key: pipelines, operator: Exists, effect: NoSchedule}]

- name: gpu-pool
  match: {resources: [nvidia.com/gpu]}
  set:
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    # Data loaders need more shared memory than a container's 64 MiB.
    enabledSharedMemory: {volumeName: shm, size: 8Gi}
  extras: {runtimeClassName: nvidia}

# A task's own values stay.
- name: defaults
  set: {activeDeadlineSeconds: 86400}
  extras:
    resources:
      limits: {ephemeral-storage: 50Gi}
      requests: {ephemeral-storage: 1Gi}

- name: pinned-images
  except: {namespaces: [sandbox-*]}
  allow: {images: [registry.example/*, 'python:*']}
  forbid: {images: ['*:latest']}
  message: Use a tagged image from the site's registry.

- name: production-data
  except: {namespaces: [production]}
  forbid: {secrets: [prod-*], claims: [prod-*]}
  message: Only the namespace production may use these.

- name: fair-share
  max: {nvidia.com/gpu: 4, memory: 256Gi}
  message: Ask the platform team for a larger share.

# New rules start as warnings.
- name: memory-limit
  require: {limits: [memory]}
  severity: warning
  message: A task without one can take a whole node down.
