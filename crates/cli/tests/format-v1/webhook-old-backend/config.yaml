imagePullPolicy: Never
securityContext: {runAsUser: 1000, runAsNonRoot: true}
