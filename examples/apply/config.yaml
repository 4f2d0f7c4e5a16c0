# The source of config.binpb:
#   kfpod convert config.yaml --to binpb > config.binpb
imagePullPolicy: Always
secretAsEnv:
  - secretNameParameter:
      componentInputParameter: secret
    keyToEnv:
      - secretKey: token
        envVar: LAKE_TOKEN
nodeAffinity:
  - matchExpressions:
      - key: example.com/gpu
        operator: In
        values: [a100, h100]
