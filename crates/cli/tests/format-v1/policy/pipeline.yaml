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
          imagePullPolicy: Never
          podMetadata:
            labels:
              tier: batch
          secretAsVolume:
          - mountPath: /login
            secretName: lake-prod
          tolerations:
          - key: reserved
            operator: Exists
