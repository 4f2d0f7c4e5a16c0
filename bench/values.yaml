login: lake-login
settings: trainer-settings
taints: [{key: example.com/spot, operator: Exists, effect: NoSchedule}]
zones:
  requiredDuringSchedulingIgnoredDuringExecution:
    nodeSelectorTerms:
      - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east-1]}]
