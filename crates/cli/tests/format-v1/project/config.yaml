secretAsVolume: [{secretNameParameter: {componentInputParameter: login}, mountPath: /login}]
tolerations: [{key: reserved, operator: Exists}]
