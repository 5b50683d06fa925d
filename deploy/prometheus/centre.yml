# For the Prometheus beside `passby centre`. To take the metrics of agents too, start it with
# --web.enable-remote-write-receiver.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: passby-centre
    authorization: { credentials_file: web.token }
    static_configs: [{ targets: ["127.0.0.1:8471"] }]
