imagePullPolicy: Never
secretAsVolume: [{secretName: lake-prod, mountPath: /login}]
tolerations: [{key: reserved, operator: Exists}]
podMetadata: {labels: {tier: batch}}
