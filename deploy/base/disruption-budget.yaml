apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kfpod-webhook
  namespace: kfpod-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kfpod-webhook
