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
          configMapAsVolume:
          - configMapName: settings
            mountPath: /settings
            optional: true
          imagePullSecret:
          - secretName: registry
          nodeSelector:
            labels:
              pool: a100
          pvcMount:
          - mountPath: /data
            constant: data
