# PIPELINE DEFINITION
# Name: one
components:
  comp-train:
    executorLabel: exec-train
deploymentSpec:
  executors:
    exec-train:
      container:
        command:
        - train
        image: trainer:1
pipelineInfo:
  name: one
root:
  dag:
    tasks:
      train:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-train
        taskInfo:
          name: train
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-train:
          imagePullPolicy: Always
          podMetadata:
            annotations:
              kfpod/extras: CglzYW5kYm94ZWQSB25pZ2h0bHkiBGdhbmco0A8yBLgXuRc6NQoYChFlcGhlbWVyYWwtc3RvcmFnZRIDMkdpEhkKEWVwaGVtZXJhbC1zdG9yYWdlEgQyMEdpQgcSBXByb3h5QgoKCHRyYWNraW5nSiEKBS9sYWtlEAEaFgoNZmlsZXMuZXhhbXBsZRIFL2xha2VKLQoHL2J1Y2tldCIiCg5zMy5jc2kuZXhhbXBsZSIQCgZidWNrZXQSBm1vZGVscw==
            labels:
              kfpod/config: "true"
