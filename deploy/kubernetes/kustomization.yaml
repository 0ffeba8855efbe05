# kubectl apply -k deploy/kubernetes
# Kafka and Redis are yours to provide; docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - settings.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  - name: crowdstream
    newName: registry.example.com/crowdstream
    newTag: 0.1.0
