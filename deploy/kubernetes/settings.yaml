apiVersion: v1
kind: ConfigMap
metadata:
  name: crowdstream
data:
  CROWDSTREAM_KAFKA: kafka:9092
  CROWDSTREAM_REDIS: redis://redis:6379
  CROWDSTREAM_LOG_FORMAT: json
