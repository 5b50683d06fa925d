"""Each node's health, from its own status and from what fusion has found. No I/O."""

from collections.abc import Iterator

from central_hub.fusion.calibration import Finding
from roadside.messages.hub_status import Fault, NodeHealth, Reason
from roadside.messages.node_status import STATUS_EVERY_S, NodeStatus

SILENT_S = 4.5 * STATUS_EVERY_S  # a node that misses four reports hangs, even with no MQTT will
_SENSOR_REASONS: dict[str, Reason] = {
    "flat": "flat_line",
    "clipping": "clipping",
    "lost": "sensor",
    "ended": "sensor",
}


def node_health(
    status: NodeStatus | None,
    age_s: float,
    clock_error_s: float,
    finding: Finding | None,
    has_own_clock: bool = False,
) -> NodeHealth:
    """`clock_error_s` is how far the node's clock is known to be ahead of the hub's.

    With `has_own_clock`, the site has other boards, so this one's clock must agree with theirs.
    """
    if status is None:
        return _offline("has not been heard from")
    if not status.online:
        return _offline("has stopped, or lost the broker")
    if age_s > SILENT_S:
        return _offline("has stopped reporting")
    return NodeHealth(
        online=True,
        listening=status.listening_since is not None,
        faults=(
            *_own_faults(status, clock_error_s, has_own_clock),
            *(_found_faults(finding) if finding else ()),
        ),
        backlog=status.backlog,
        software=status.software,
    )


def with_duplicate(health: NodeHealth) -> NodeHealth:
    detail = "two boards use this node id, and disconnect each other. Give each its own id"
    faults = Fault(reason="broker", detail=detail), *health.faults
    return health.model_copy(update={"faults": faults})


def _offline(detail: str) -> NodeHealth:
    return NodeHealth(online=False, faults=(Fault(reason="offline", detail=detail),))


def _own_faults(status: NodeStatus, clock_error_s: float, has_own_clock: bool) -> Iterator[Fault]:
    for channel, sensor in status.sensors.items():
        if reason := _SENSOR_REASONS.get(sensor.state, "sensor" if sensor.fault else None):
            yield Fault(reason=reason, detail=f"{channel}: {sensor.fault or sensor.state}"[:300])
    if clock_error_s:
        yield Fault(reason="clock", detail=f"is {clock_error_s:+.0f} s from the hub's clock")
    elif has_own_clock and status.clock and not status.clock.synchronised:
        yield Fault(reason="clock", detail="is not synchronised; check chrony on its board")
    for line in status.faults[:5]:
        yield Fault(reason="duty", detail=line[:300])
    if status.disk_problem:
        yield Fault(reason="disk", detail=f"votes wait in memory: {status.disk_problem}"[:300])
    if status.discarded:
        yield Fault(reason="disk", detail=f"a full outbox discarded {status.discarded} messages")


def _found_faults(finding: Finding) -> Iterator[Fault]:
    if finding.deaf:
        yield Fault(reason="deaf", detail="misses the vehicles that its neighbours hear")
    if finding.unreliable:
        yield Fault(reason="unreliable", detail="often differs from the others on the class")
    if finding.clock_offset_s:
        detail = f"hears vehicles {finding.clock_offset_s:+.2f} s from when it should"
        yield Fault(reason="offset", detail=detail)
