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
            labels:
              spread: "{{workflow.name}}"
              kfpod/config: "true"
            annotations:
              kfpod/config: ChIKCGRiLmNyZWRzEgYvY3JlZHN6NxIbCgZzcHJlYWQSEXt7d29ya2Zsb3cubmFtZX19GhZrdWJlcm5ldGVzLmlvL2hvc3RuYW1lQAGCAQoKA3NobRIDMUdpmgEzCgVmZXRjaBIJZmV0Y2hlcjoxMgsKA3NobRIEL3NobTISCghkYi5jcmVkcxIGL2NyZWRz
