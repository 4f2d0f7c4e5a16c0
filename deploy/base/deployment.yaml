apiVersion: apps/v1
kind: Deployment
metadata:
  name: kfpod-webhook
  namespace: kfpod-system
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kfpod-webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kfpod-webhook
    spec:
      # The webhook never calls the API server.
      automountServiceAccountToken: false
      enableServiceLinks: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          # A cluster with one node still gets both replicas.
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kfpod-webhook
          matchLabelKeys: [pod-template-hash]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: webhook
          image: kfpod
          args:
            - webhook
            # Both IPv6 and IPv4, or IPv4 alone on a node without IPv6.
            - --listen=[::]:8443
            - --tls-cert=/etc/kfpod/tls/tls.crt
            - --tls-key=/etc/kfpod/tls/tls.key
          ports:
            - name: https
              containerPort: 8443
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 5
          lifecycle:
            # The API server goes on calling a pod until it learns that the pod has left the Service.
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # No subPath: the kubelet would not update the files.
            - name: tls
              mountPath: /etc/kfpod/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: kfpod-webhook-tls
