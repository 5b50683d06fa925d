"""The hub's and the nodes' statuses as Prometheus metrics. What is not known has no sample."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from prometheus_client.metrics_core import Metric

from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.node_status import NodeStatus, SensorStatus

# A name that ends in _total is a counter, and any other a gauge.
HELP = {
    "hub_info": "The hub's version.",
    "hub_status_timestamp_seconds": "When the hub last checked itself and its nodes.",
    "hub_broker_connected": "Whether the hub is connected to the site's broker.",
    "hub_clock_synchronised": "Whether a time service keeps the hub's clock right.",
    "hub_fault": "Present while the hub has this fault.",
    "hub_dropped_messages_total": "Malformed, oversized or foreign messages.",
    "hub_uplink_backlog_messages": "Messages waiting for the control centre.",
    "coverage_ratio": "The share of the last day that was observed.",
    "last_vehicle_timestamp_seconds": "When the last vehicle passed.",
    "last_hour_vehicles": "Counted in the last hour; absent if it had a queue, or no listening.",
    "last_hour_coverage_ratio": "The share of the last hour that was observed.",
    "queue": "Whether traffic is queueing, and so cannot be counted.",
    "node_online": "Whether the node reports to the hub.",
    "node_listening": "Whether one of the node's sensors works.",
    "node_fault": "Present while the node has this fault.",
    "node_info": "The node's version and model.",
    "node_uptime_seconds": "How long the node's daemon has run.",
    "node_clock_synchronised": "Whether a time service keeps the node's clock right.",
    "node_votes_total": "Votes made.",
    "node_backlog_messages": "Messages that the hub has not yet stored.",
    "node_discarded_messages_total": "Messages deleted from a full outbox.",
    "sensor_ok": "Whether the sensor works and does not clip.",
    "sensor_level_decibels": "The level over the last second, relative to full scale.",
    "sensor_floor_decibels": "The noise between vehicles, relative to full scale.",
    "sensor_clipped_ratio": "The share of the last 30 seconds that clipped.",
    "sensor_gap_seconds_total": "Time for which samples stopped.",
    "sensor_lost_ratio": "The share of the last 30 seconds that was patched or in short gaps.",
    # Only the centre has these.
    "centre_collectors": "Collectors that are running and connected.",
    "site_online": "Whether the site's hub reports to the centre.",
    "site_status_timestamp_seconds": "When the site's last status was made.",
    "site_queue": "Whether traffic is queueing, or too dense to count reliably.",
    "site_today_vehicles": "Vehicles counted since the site's midnight.",
    "site_usual_vehicles": "What is usual on this weekday, in the time that was observed today.",
    "site_recent_alerts": "Alerts of this kind in the last 15 minutes.",
}

Labels = dict[str, str]
Sample = tuple[str, float | datetime | None, Labels]


def families(samples: Iterable[Sample], shared: Labels) -> Iterable[Metric]:
    metrics: dict[str, Metric] = {}
    for name, value, labels in samples:
        if value is None:
            continue
        if name not in metrics:
            kind = "counter" if name.endswith("_total") else "gauge"
            metrics[name] = Metric(f"passby_{name.removesuffix('_total')}", HELP[name], kind)
        number = value.timestamp() if isinstance(value, datetime) else float(value)
        metrics[name].add_sample(f"passby_{name}", shared | labels, number)
    return metrics.values()


def site_samples(
    hub: HubStatus, connected: bool, reports: Mapping[str, NodeStatus | None]
) -> Iterator[Sample]:
    yield "hub_status_timestamp_seconds", hub.time, {}
    yield "hub_broker_connected", connected, {}
    yield from status_samples(hub, reports)


def status_samples(hub: HubStatus, reports: Mapping[str, NodeStatus | None]) -> Iterator[Sample]:
    yield "hub_info", 1, {"version": hub.software or ""}
    yield "hub_clock_synchronised", hub.clock_synchronised, {}
    yield from _faults("hub_fault", hub.faults, {})
    yield "hub_dropped_messages_total", hub.dropped, {}
    yield "hub_uplink_backlog_messages", hub.uplink_backlog, {}
    yield "coverage_ratio", hub.coverage, {}
    yield "queue", hub.traffic == "queue" if hub.traffic else None, {}
    yield "last_vehicle_timestamp_seconds", hub.last_vehicle, {}
    for node_id, health in hub.nodes.items():
        yield from _node(health, reports.get(node_id), {"node": node_id})


def _node(health: NodeHealth, report: NodeStatus | None, node: Labels) -> Iterator[Sample]:
    yield "node_online", health.online, node
    yield "node_listening", health.listening, node
    yield from _faults("node_fault", health.faults, node)
    if not (health.online and report and report.online):
        return
    yield "node_info", 1, {**node, "version": report.software or "", "model": report.model or ""}
    yield "node_uptime_seconds", report.uptime_s, node
    yield "node_clock_synchronised", report.clock.synchronised if report.clock else None, node
    yield "node_votes_total", report.votes, node
    yield "node_backlog_messages", report.backlog, node
    yield "node_discarded_messages_total", report.discarded, node
    for channel, sensor in report.sensors.items():
        yield from _sensor(sensor, {**node, "sensor": channel})


def _sensor(sensor: SensorStatus, labels: Labels) -> Iterator[Sample]:
    yield "sensor_ok", sensor.state == "ok", labels
    yield "sensor_level_decibels", sensor.level_db, labels
    yield "sensor_floor_decibels", sensor.floor_db, labels
    yield "sensor_clipped_ratio", sensor.clipped_share, labels
    yield "sensor_gap_seconds_total", sensor.gap_s, labels
    yield "sensor_lost_ratio", sensor.lost_share, labels


def _faults(name: str, faults: Iterable[Fault], labels: Labels) -> Iterator[Sample]:
    for reason in dict.fromkeys(fault.reason for fault in faults):
        yield name, 1, {**labels, "reason": reason}
