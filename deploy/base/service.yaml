apiVersion: v1
kind: Service
metadata:
  name: kfpod-webhook
  namespace: kfpod-system
  labels:
    app.kubernetes.io/name: kfpod-webhook
spec:
  ipFamilyPolicy: PreferDualStack
  selector:
    app.kubernetes.io/name: kfpod-webhook
  ports:
    - name: https
      port: 443
      targetPort: https
