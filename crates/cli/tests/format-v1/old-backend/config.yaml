imagePullSecret: [{secretNameParameter: {runtimeValue: {constant: registry}}}]
configMapAsVolume: [{configMapName: settings, mountPath: /settings, optional: true}]
pvcMount: [{pvcNameParameter: {runtimeValue: {constant: data}}, mountPath: /data}]
nodeSelector: {labels: {pool: a100}}
