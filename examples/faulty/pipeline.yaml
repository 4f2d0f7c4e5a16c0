# PIPELINE DEFINITION
# Name: churn
# Inputs:
#    db_secret: str [Default: 'db.creds']
#    table: str [Default: 'customers']
components:
  comp-export:
    executorLabel: exec-export
    inputDefinitions:
      parameters:
        table:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        rows:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-export:
      container:
        command:
        - export
        - --login
        - /etc/db
        - --table
        - '{{$.inputs.parameters[''table'']}}'
        - --out
        - '{{$.outputs.artifacts[''rows''].path}}'
        image: registry.example/churn/export:1.8
        resources:
          memoryLimit: 4.294967296
          resourceMemoryLimit: 4Gi
pipelineInfo:
  name: churn
root:
  dag:
    tasks:
      export:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-export
        inputs:
          parameters:
            table:
              componentInputParameter: table
        taskInfo:
          name: export
  inputDefinitions:
    parameters:
      db_secret:
        defaultValue: db.creds
        isOptional: true
        parameterType: STRING
      table:
        defaultValue: customers
        isOptional: true
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-export:
          secretAsVolume:
          - mountPath: /etc/db
            optional: false
            secretNameParameter:
              componentInputParameter: db_secret
