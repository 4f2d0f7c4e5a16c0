apiVersion: v1
kind: Namespace
metadata:
  name: kfpod-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
