# For `prometheus --enable-feature=agent` (from version 3, `--agent`) beside a hub behind NAT.
# An agent evaluates no rules. They belong to the Prometheus that it writes to: see centre.yml.
scrape_configs:
  - job_name: passby
    static_configs: [{ targets: ["127.0.0.1:8470"] }]
    # Every hub has this address, so tell them apart: put the site's id here.
    relabel_configs: [{ target_label: instance, replacement: ramp-7 }]
remote_write:
  - url: https://prometheus.example.org/api/v1/write
