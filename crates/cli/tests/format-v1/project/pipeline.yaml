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
  inputDefinitions:
    parameters:
      login:
        defaultValue: lake
        isOptional: true
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-train:
          secretAsVolume:
          - mountPath: /login
            secretNameParameter:
              componentInputParameter: login
          tolerations:
          - key: reserved
            operator: Exists
