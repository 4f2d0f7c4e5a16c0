# What `kubectl get nodes -o yaml` prints, cut down to the fields that scheduling reads.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-1
    labels:
      topology.kubernetes.io/zone: eu-west-1a
  status:
    allocatable:
      cpu: 7910m
      ephemeral-storage: 190Gi
      memory: 31482280Ki
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    name: a100-1
    labels:
      example.com/gpu: a100
      topology.kubernetes.io/zone: eu-west-1a
  status:
    allocatable:
      cpu: "48"
      ephemeral-storage: 190Gi
      memory: 340Gi
      nvidia.com/gpu: "4"
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    name: a100-2
    labels:
      example.com/gpu: a100
      topology.kubernetes.io/zone: eu-west-1b
  spec:
    unschedulable: true
  status:
    allocatable:
      cpu: "48"
      ephemeral-storage: 190Gi
      memory: 340Gi
      nvidia.com/gpu: "4"
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-1
    labels:
      example.com/gpu: h100
      topology.kubernetes.io/zone: eu-west-1b
  spec:
    taints:
    - key: example.com/team
      value: speech
      effect: NoSchedule
  status:
    allocatable:
      cpu: "96"
      ephemeral-storage: 190Gi
      memory: 900Gi
      nvidia.com/gpu: "8"
      pods: "110"
