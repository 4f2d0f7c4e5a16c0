rules:
- {name: production-data, match: {namespaces: [team-a]}, forbid: {secrets: ['*-prod']}}
- {name: taints, forbid: {tolerations: [reserved]}}
- {name: owner, require: {labels: [team]}, severity: warning}
- {name: deadline, require: {deadline: true}, severity: warning}
- {name: memory, require: {limits: [memory]}, severity: warning}
