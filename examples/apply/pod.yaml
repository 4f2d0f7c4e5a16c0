apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  containers:
    - name: main
      image: python:3.12
