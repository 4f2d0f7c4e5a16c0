runtimeClassName: sandboxed
priorityClassName: nightly
schedulerName: gang
fsGroup: 2000
supplementalGroups: [3000, 3001]
resources: {limits: {ephemeral-storage: 20Gi}, requests: {ephemeral-storage: 2Gi}}
envFrom: [{configMap: proxy}, {secret: tracking}]
mounts:
- {mountPath: /lake, readOnly: true, nfs: {server: files.example, path: /lake}}
- {mountPath: /bucket, csi: {driver: s3.csi.example, volumeAttributes: {bucket: models}}}
