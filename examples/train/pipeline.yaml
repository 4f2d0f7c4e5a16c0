# PIPELINE DEFINITION
# Name: vision
# Inputs:
#    epochs: int [Default: 10.0]
#    secret: str [Default: 'lake-dev']
components:
  comp-train:
    executorLabel: exec-train
    inputDefinitions:
      parameters:
        epochs:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-train:
      container:
        command:
        - train
        - --epochs
        - '{{$.inputs.parameters[''epochs'']}}'
        - --out
        - '{{$.outputs.artifacts[''model''].path}}'
        image: registry.example/vision/train:2.4
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: nvidia.com/gpu
            type: nvidia.com/gpu
          memoryLimit: 34.359738368
          resourceMemoryLimit: 32Gi
pipelineInfo:
  name: vision
root:
  dag:
    tasks:
      train:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-train
        inputs:
          parameters:
            epochs:
              componentInputParameter: epochs
        taskInfo:
          name: train
  inputDefinitions:
    parameters:
      epochs:
        defaultValue: 10.0
        isOptional: true
        parameterType: NUMBER_INTEGER
      secret:
        defaultValue: lake-dev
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
          imagePullPolicy: Always
          nodeAffinity:
          - matchExpressions:
            - key: example.com/gpu
              operator: In
              values:
              - a100
              - h100
          secretAsEnv:
          - keyToEnv:
            - envVar: LAKE_TOKEN
              secretKey: token
            optional: false
            secretNameParameter:
              componentInputParameter: secret
