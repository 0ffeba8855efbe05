global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # The rules and the dashboard expect this job name.
  - job_name: crowdstream
    static_configs:
      - targets: ["crowdstream:6066"]
