rules:
- name: login
  match: {roles: [task, driver, importer]}
  set: {imagePullSecret: [{secretName: registry}]}
- name: batch
  match: {namespaces: [team-*], labels: {tier: b*}, images: ['trainer:*']}
  set: {imagePullPolicy: Always, activeDeadlineSeconds: 600}
  extras: {priorityClassName: nightly, resources: {limits: {memory: 4Gi}}}
  override: true
- name: gpu-pool
  match: {resources: [nvidia.com/gpu]}
  extras: {runtimeClassName: nvidia}
- name: production-data
  except: {namespaces: [production]}
  forbid: {secrets: ['*-prod']}
  message: Ask the data team for a copy.
- name: other-teams
  except: {namespaces: [team-a]}
  forbid: {images: ['*']}
- name: taints
  allow: {tolerations: [gpu], images: ['trainer:*']}
  max: {memory: 8Gi}
- name: owner
  require: {labels: [team], limits: [memory], deadline: true}
  severity: warning
