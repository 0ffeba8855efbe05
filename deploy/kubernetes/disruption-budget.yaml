apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: crowdstream
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: crowdstream
