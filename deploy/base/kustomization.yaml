# Installs `kfpod webhook`. It needs cert-manager, and an image built from ../Dockerfile: see docs/webhook.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - certificate.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - registration.yaml
images:
  # No image is published. The name is one that cannot resolve, so that nobody else's gets pulled.
  - name: kfpod
    newName: registry.invalid/kfpod
    newTag: 0.1.0
