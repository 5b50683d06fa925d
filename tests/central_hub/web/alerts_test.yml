# For `promtool test rules`. Site a is well throughout; each other site has one thing wrong.
rule_files: [../../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="passby", instance="a"}', values: 1x600 }
      - { series: 'passby_hub_status_timestamp_seconds{site="a"}', values: 0+60x600 }
      - { series: 'passby_hub_broker_connected{site="a"}', values: 1x600 }
      - { series: 'passby_hub_clock_synchronised{site="a"}', values: 1x600 }
      - { series: 'passby_node_listening{site="a", node="n1"}', values: 1x600 }
      - { series: 'passby_node_uptime_seconds{site="a", node="n1"}', values: 0+60x550 0+60x50 }
      - { series: 'passby_node_backlog_messages{site="a", node="n1"}', values: 2x600 }
      - { series: 'passby_last_hour_vehicles{site="a"}', values: 0x200 9x400 }
      - { series: 'passby_hub_info{job="passby", site="a"}', values: 1x600 }
      - { series: 'passby_centre_collectors{instance="c"}', values: 1x600 }
      - { series: 'passby_site_online{instance="c", site="a"}', values: 1x600 }

      - { series: 'passby_hub_info{job="passby", site="agent"}', values: 1x100 }
      - { series: 'passby_site_online{instance="c", site="dead"}', values: 0x600 }
      - { series: 'passby_centre_collectors{instance="idle"}', values: 0x600 }
      - { series: 'passby_site_online{instance="idle", site="unknown"}', values: 0x600 }
      - { series: 'up{job="passby-centre", instance="gone"}', values: 0x600 }
      - { series: 'up{job="passby", instance="down"}', values: 0x600 }
      - { series: 'passby_hub_status_timestamp_seconds{site="stuck"}', values: 60x600 }
      - { series: 'passby_hub_broker_connected{site="broker"}', values: 0x600 }
      - { series: 'passby_node_listening{site="broker", node="n1"}', values: 0x600 }
      - { series: 'passby_node_fault{site="broker", node="n1", reason="offline"}', values: 1x600 }
      - { series: 'passby_hub_broker_connected{site="node"}', values: 1x600 }
      - { series: 'passby_node_listening{site="node", node="n1"}', values: 0x600 }
      - { series: 'passby_node_listening{site="node", node="n2"}', values: 0x600 }
      - { series: 'passby_node_listening{site="node", node="n3"}', values: 0x600 }
      - { series: 'passby_node_fault{site="node", node="n1", reason="sensor"}', values: 1x600 }
      - { series: 'passby_hub_fault{site="disk", reason="disk"}', values: 1x600 }
      - { series: 'passby_hub_fault{site="uplink", reason="uplink"}', values: 1x600 }
      - { series: 'passby_hub_clock_synchronised{site="clock"}', values: 0x600 }
      - { series: 'passby_node_uptime_seconds{site="loop", node="n1"}', values: 9x560 1 9 1 9 1 9x40 }
      - { series: 'passby_node_backlog_messages{site="slow", node="n1"}', values: 0+10x600 }
      - { series: 'passby_last_hour_vehicles{site="quiet"}', values: 0x600 }
    promql_expr_test:
      - expr: count by (alertname, site, instance) (ALERTS{alertstate="firing"})
        eval_time: 10h
        exp_samples:
          - { labels: '{alertname="PassbySiteVanished", site="agent"}', value: 1 }
          - { labels: '{alertname="PassbySiteOffline", instance="c", site="dead"}', value: 1 }
          - { labels: '{alertname="PassbyNoCollector", instance="idle"}', value: 1 }
          - { labels: '{alertname="PassbyCentreDown", instance="gone"}', value: 1 }
          - { labels: '{alertname="PassbyHubDown", instance="down"}', value: 1 }
          - { labels: '{alertname="PassbyHubStuck", site="stuck"}', value: 1 }
          - { labels: '{alertname="PassbyBrokerLost", site="broker"}', value: 1 }
          - { labels: '{alertname="PassbySiteNotListening", site="node"}', value: 1 }
          - { labels: '{alertname="PassbyNodeFault", site="node"}', value: 1 }
          - { labels: '{alertname="PassbyHubDiskLow", site="disk"}', value: 1 }
          - { labels: '{alertname="PassbyHubFault", site="uplink"}', value: 1 }
          - { labels: '{alertname="PassbyHubClockFree", site="clock"}', value: 1 }
          - { labels: '{alertname="PassbyNodeRestarting", site="loop"}', value: 1 }
          - { labels: '{alertname="PassbyNodeBacklog", site="slow"}', value: 1 }
          - { labels: '{alertname="PassbyNoVehicles", site="quiet"}', value: 1 }
