# A config with all twenty fields. The benchmarks give it the values in values.yaml.
imagePullPolicy: IfNotPresent
imagePullSecret:
  - secretNameParameter: {runtimeValue: {constant: registry-login}}
secretAsVolume:
  - secretNameParameter: {runtimeValue: {constant: ca-bundle}}
    mountPath: /etc/ca
    optional: true
secretAsEnv:
  - secretNameParameter: {componentInputParameter: login}
    keyToEnv:
      - {secretKey: name, envVar: LAKE_USER}
      - {secretKey: token, envVar: LAKE_TOKEN}
configMapAsVolume:
  - configMapNameParameter: {componentInputParameter: settings}
    mountPath: /etc/trainer
configMapAsEnv:
  - configMapNameParameter: {runtimeValue: {constant: site}}
    keyToEnv: [{configMapKey: region, envVar: REGION}]
fieldPathAsEnv:
  - {name: NODE, fieldPath: spec.nodeName}
pvcMount:
  - pvcNameParameter: {taskOutputParameter: {producerTask: make-claim, outputParameterKey: name}}
    mountPath: /work
    subPath: run
  - pvcNameParameter: {runtimeValue: {constant: corpus}}
    mountPath: /corpus
genericEphemeralVolume:
  - volumeName: spill
    mountPath: /spill
    accessModes: [ReadWriteOnce]
    size: 20Gi
    storageClassName: nvme
    metadata: {labels: {team: vision}, annotations: {purpose: spill}}
emptyDirMounts:
  - {volumeName: weights, mountPath: /weights, sizeLimit: 2Gi}
enabledSharedMemory: {volumeName: shm, size: 8Gi}
nodeSelector:
  labels: {kubernetes.io/os: linux, example.com/pool: gpu}
tolerations:
  - {key: example.com/gpu, operator: Equal, value: present, effect: NoExecute, tolerationSeconds: 120}
  - tolerationJson: {componentInputParameter: taints}
nodeAffinity:
  - matchExpressions: [{key: example.com/gpu, operator: In, values: [a100, h100]}]
    matchFields: [{key: metadata.name, operator: NotIn, values: [gpu-7]}]
  - matchExpressions: [{key: example.com/nvme, operator: Exists}]
    weight: 30
  - nodeAffinityJson: {componentInputParameter: zones}
podAffinity:
  - {anti: true, weight: 10, topologyKey: kubernetes.io/hostname, matchPodLabels: {team: vision}}
podMetadata:
  labels: {team: vision}
  annotations: {example.com/owner: vision team}
activeDeadlineSeconds: 7200
securityContext: {runAsUser: 1001, runAsGroup: 1001, runAsNonRoot: true}
initContainers:
  - name: download
    image: busybox:1.37
    command: [sh, -c]
    args: [wget -P /weights $URL]
    env: [{name: URL, value: "https://models.example/base"}]
    volumeMounts: [{volumeName: weights, mountPath: /weights}]
    resources:
      requests: {cpu: 200m, memory: 128Mi}
      limits: {cpu: "1", memory: 256Mi}
podResourceClaims:
  - resourceClaimTemplateName: one-gpu
