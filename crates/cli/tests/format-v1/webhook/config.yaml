imagePullPolicy: Always
podMetadata: {labels: {spread: '{{workflow.name}}'}}
podAffinity:
- {anti: true, topologyKey: kubernetes.io/hostname, matchPodLabels: {spread: '{{workflow.name}}'}}
enabledSharedMemory: {volumeName: shm, size: 1Gi}
secretAsVolume: [{secretName: db.creds, mountPath: /creds}]
initContainers:
- name: fetch
  image: fetcher:1
  volumeMounts: [{volumeName: shm, mountPath: /shm}, {volumeName: db.creds, mountPath: /creds}]
