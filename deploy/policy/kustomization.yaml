# Installs `kfpod webhook` with a site policy, for every pod of the runs in the namespaces that opted
# in. docs/guides/site-policy.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
configMapGenerator:
  - name: kfpod-policy
    namespace: kfpod-system
    files: [policy.yaml]
    # The webhook reads a changed file by itself, and keeps the last good one. With a new name for
    # each change, new pods would start, and fail on a broken file.
    options: {disableNameSuffixHash: true}
patches:
  - target: {kind: Deployment, name: kfpod-webhook}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --policy=/etc/kfpod/policy/policy.yaml}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: policy, mountPath: /etc/kfpod/policy, readOnly: true}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: policy, configMap: {name: kfpod-policy}}}
  # Argo gives every pod this label. A task can change its value, and cannot remove it. What a later
  # webhook adds is not the author's, so the pod is not sent a second time.
  - target: {kind: MutatingWebhookConfiguration, name: kfpod-webhook}
    patch: |
      - op: replace
        path: /webhooks/0/objectSelector
        value: {matchExpressions: [{key: workflows.argoproj.io/workflow, operator: Exists}]}
      - {op: replace, path: /webhooks/0/reinvocationPolicy, value: Never}
