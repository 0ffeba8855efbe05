apiVersion: v1
kind: Service
metadata:
  name: crowdstream
  labels:
    app.kubernetes.io/name: crowdstream
spec:
  selector:
    app.kubernetes.io/name: crowdstream
  ports:
    - {name: http, port: 6066, targetPort: http}
