# pre-commit builds the wheel at the root, which takes a few minutes the first time.
- id: kfpod-check
  name: kfpod check
  description: Find the faults of Kubeflow pipelines before they run
  entry: kfpod check --only-pipelines --only-included
  language: python
  types_or: [yaml, json, python, jupyter]
  # kfpod reads files in parallel itself, and one run gives one summary.
  require_serial: true
