# Prometheus alert rules for passby. They expect the scrape job of hubs to be named `passby`, and
# that of the centre `passby-centre`. A site that is in both jobs alerts from each.
# Critical: vehicles are going uncounted, or soon will. Warning: plan a visit.
groups:
  - name: passby
    rules:
      - alert: PassbyHubDown
        expr: up{job="passby"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The hub at {{ $labels.instance }} does not answer"

      - alert: PassbySiteVanished
        # An agent that dies with its site reports no failed scrape: the site's series just end.
        expr: >
          group by (site) (last_over_time(passby_hub_info{job="passby"}[7d]))
          unless on (site) passby_hub_info{job="passby"}
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: no metrics arrive from the site"

      - alert: PassbyHubStuck
        # The hub's clock may be wrong, so ask only whether the timestamp moves.
        expr: changes(passby_hub_status_timestamp_seconds[5m]) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: the hub no longer checks its nodes"

      - alert: PassbyBrokerLost
        expr: passby_hub_broker_connected == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: the hub cannot reach its broker"

      - alert: PassbySiteNotListening
        expr: >
          sum by (job, site) (passby_node_listening) == 0
          unless on (job, site) passby_hub_broker_connected == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: no node is listening"

      - alert: PassbyHubDiskLow
        expr: passby_hub_fault{reason="disk"}
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: the hub's disk is nearly full"

      - alert: PassbyHubFault
        expr: passby_hub_fault{reason!~"disk|broker"}
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: the hub has a fault ({{ $labels.reason }})"

      - alert: PassbyHubClockFree
        expr: passby_hub_clock_synchronised == 0
        for: 6h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: the hub's clock is not synchronised"

      - alert: PassbyNodeFault
        # Without the broker every node looks offline, and one alert is enough.
        expr: >
          passby_node_fault
          unless on (job, site) passby_hub_broker_connected == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: node {{ $labels.node }} has a fault ({{ $labels.reason }})"

      - alert: PassbyNodeRestarting
        expr: resets(passby_node_uptime_seconds[1h]) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: node {{ $labels.node }} keeps restarting"

      - alert: PassbyNodeBacklog
        expr: passby_node_backlog_messages > 1000
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: the hub is not storing the votes of node {{ $labels.node }}"

      - alert: PassbyNoVehicles
        # Absent while nothing is observed. Lengthen the wait for a road that is empty all night.
        expr: passby_last_hour_vehicles == 0
        for: 8h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }}: nodes listen, yet no vehicle has passed for nine hours"

  - name: passby-centre
    rules:
      - alert: PassbyCentreDown
        expr: up{job="passby-centre"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The centre at {{ $labels.instance }} or its database does not answer"

      - alert: PassbyNoCollector
        expr: passby_centre_collectors == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No collector is running and connected to the centre's broker"

      - alert: PassbySiteOffline
        # With no collector every site looks offline, and one alert is enough.
        expr: passby_site_online == 0 and on (instance) passby_centre_collectors > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: the hub does not report to the centre"
