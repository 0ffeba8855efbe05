apiVersion: 1
providers:
  - name: crowdstream
    type: file
    options:
      path: /etc/grafana/dashboards
