apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kfpod-webhook
  annotations:
    cert-manager.io/inject-ca-from: kfpod-system/kfpod-webhook
webhooks:
  - name: kfpod-webhook.kfpod-system.svc
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: kfpod-webhook
        namespace: kfpod-system
        path: /mutate
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        scope: Namespaced
    namespaceSelector:
      matchLabels:
        kfpod/webhook: enabled
    objectSelector:
      matchLabels:
        kfpod/config: "true"
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 15
    # While the webhook is down, the selected pods are refused. With Ignore they would run without
    # their settings, and nothing would say so. No other pod, not even the webhook's, is affected.
    failurePolicy: Fail
