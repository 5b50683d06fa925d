# Prometheus alert rules for passby. They expect the scrape job to be named `passby`.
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
        # A site of three or more nodes needs two to count a vehicle.
        expr: >
          sum by (site) (passby_node_listening)
          < clamp(count by (site) (passby_node_listening) - 1, 1, 2)
          and on (site) passby_hub_broker_connected == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }}: too few nodes are listening"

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
        expr: passby_node_fault and on (site) passby_hub_broker_connected == 1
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
