# PIPELINE DEFINITION
# Name: loop
# Inputs:
#    secret: str [Default: 'lake-dev']
components:
  comp-for-loop-2:
    dag:
      tasks:
        shard:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-shard
          inputs:
            parameters:
              part:
                componentInputParameter: pipelinechannel--loop-item-param-1
          taskInfo:
            name: shard
    inputDefinitions:
      parameters:
        pipelinechannel--loop-item-param-1:
          parameterType: STRING
        pipelinechannel--secret:
          isOptional: true
          parameterType: STRING
  comp-shard:
    executorLabel: exec-shard
    inputDefinitions:
      parameters:
        part:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-shard:
      container:
        command:
        - shard
        - '{{$.inputs.parameters[''part'']}}'
        image: trainer:1
pipelineInfo:
  name: loop
root:
  dag:
    tasks:
      for-loop-2:
        componentRef:
          name: comp-for-loop-2
        parameterIterator:
          itemInput: pipelinechannel--loop-item-param-1
          items:
            raw: '["a", "b"]'
        taskInfo:
          name: for-loop-2
        inputs:
          parameters:
            pipelinechannel--secret:
              componentInputParameter: secret
  inputDefinitions:
    parameters:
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
        exec-shard:
          secretAsEnv:
          - keyToEnv:
            - envVar: LAKE_TOKEN
              secretKey: token
            secretNameParameter:
              componentInputParameter: pipelinechannel--secret
