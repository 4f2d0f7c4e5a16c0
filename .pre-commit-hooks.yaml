# The root Cargo package has no binary for `language: rust` to install, so kfpod must be on the PATH.
- id: kfpod-check
  name: kfpod check
  description: Find the Kubernetes settings of compiled Kubeflow pipelines that fail or get lost
  entry: kfpod check --only-pipelines
  language: system
  types_or: [yaml, json]
  # kfpod reads files in parallel itself, and one run gives one summary.
  require_serial: true
