# The serving certificate has a CA above it, so that the API server trusts both the old and the new
# one while a renewal makes its way to the pods.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kfpod-self-signed
  namespace: kfpod-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: kfpod-ca
  namespace: kfpod-system
spec:
  isCA: true
  commonName: kfpod-ca
  secretName: kfpod-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    # A renewed CA must still vouch for the certificate that is being served.
    rotationPolicy: Never
  issuerRef:
    name: kfpod-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: kfpod-ca
  namespace: kfpod-system
spec:
  ca:
    secretName: kfpod-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: kfpod-webhook
  namespace: kfpod-system
spec:
  secretName: kfpod-webhook-tls
  dnsNames:
    - kfpod-webhook.kfpod-system.svc
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    name: kfpod-ca
