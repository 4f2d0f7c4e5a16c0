secretAsEnv:
- secretNameParameter: {componentInputParameter: secret}
  keyToEnv: [{secretKey: token, envVar: LAKE_TOKEN}]
