"""Puts the site's status together, and publishes it."""

import math
import shutil
import sqlite3
import time
from collections.abc import Iterator
from datetime import timedelta
from importlib.metadata import version

from central_hub.counts.queues import traffic_state
from central_hub.delivery.health import node_health, with_duplicate
from central_hub.fusion.calibration import Finding
from central_hub.hub import Hub
from central_hub.intake.receiver import Intake
from central_hub.store.database import UPLINK_OUTBOX
from central_hub.store.feeds import last_vehicle_s
from central_hub.store.layouts import layout_at, read_layouts
from central_hub.store.traffic import read_traffic
from central_hub.store.windows import history_before
from roadside.messages.hub_status import UPLINK_STATUS_EVERY_S, Fault, HubStatus
from roadside.messages.message import utc
from roadside.messages.node_status import STATUS_EVERY_S, UNREPORTED_S
from roadside.messages.resend import DAY_S
from roadside.mqtt.link import Link
from roadside.site import Site
from roadside.system.clock import is_synchronised
from roadside.system.workers import Workers

CERTIFICATE_NOTICE = timedelta(days=30)  # time enough to plan a visit
LOW_DISK_BYTES = 200_000_000  # a day or two of a busy site
_LOOK_S = 1.0


class _StatusPublisher:
    """Publishes a status at each change of health, and otherwise every so often."""

    def __init__(self, link: Link, every_s: float) -> None:
        self._link, self._every_s = link, every_s
        self._due_s = 0.0
        self._summary: object = None

    def offer(self, status: HubStatus) -> None:
        parts = {"": status.faults} | {name: node.faults for name, node in status.nodes.items()}
        reasons = {name: [fault.reason for fault in faults] for name, faults in parts.items()}
        summary = reasons, status.traffic, status.clock_synchronised, self._link.connections
        if summary != self._summary or time.monotonic() >= self._due_s:
            self._summary, self._due_s = summary, time.monotonic() + self._every_s
            self._link.publish(status)


def keep_status(hub: Hub, intake: Intake, workers: Workers) -> None:
    publishers = [_StatusPublisher(hub.link, STATUS_EVERY_S)]
    if hub.uplink:
        publishers.append(_StatusPublisher(hub.uplink, UPLINK_STATUS_EVERY_S))
    software, place = version("passby"), hub.site.coordinates
    read_s = -math.inf
    while True:
        now_s = time.time()
        if abs(now_s - read_s) >= STATUS_EVERY_S:
            read_s = now_s
            findings = latest_findings(hub.db, hub.site, now_s)
            coverage, is_interrupted = _last_day(hub, now_s)
            backlog = UPLINK_OUTBOX.size(hub.db) if hub.site.uplink else None
        nodes, queueing = {}, set()
        boots = {status.boot or node for node, (status, _) in list(intake.statuses.items())}
        for node in hub.site.nodes:
            status, heard_s = intake.statuses.get(node.id, (None, 0.0))
            error_s = intake.clock_mapper.errors_s.get(node.id, 0.0)
            age_s = time.monotonic() - heard_s
            finding = findings.get(node.id)
            nodes[node.id] = node_health(status, age_s, error_s, finding, len(boots) > 1)
            if status and status.queue:
                queueing.add(node.id)
            if intake.duplicates.is_duplicate(node.id, time.monotonic()):
                nodes[node.id] = with_duplicate(nodes[node.id])
        listening = {name for name, health in nodes.items() if health.listening}
        traffic = traffic_state(hub.site, listening, queueing)
        last_s = last_vehicle_s(hub.db, now_s)
        hub.status = HubStatus(
            online=True,
            time=utc(now_s),
            software=software,
            clock_synchronised=is_synchronised(),
            nodes=nodes,
            faults=tuple(_faults(hub, workers, intake.own_clock.is_set)),
            coverage=coverage,
            traffic=None if is_interrupted and traffic == "flowing" else traffic,
            last_vehicle=last_s and utc(last_s),
            dropped=hub.link.dropped + (hub.uplink.dropped if hub.uplink else 0),
            uplink_backlog=backlog,
            time_zone=hub.site.time_zone.key,
            latitude=place.latitude if place else None,
            longitude=place.longitude if place else None,
            report=hub.site.report.model_dump(mode="json", exclude_defaults=True),
            pair_lanes_m=hub.site.pair_lanes_m,
        )
        for publisher in publishers:
            publisher.offer(hub.status)
        if hub.stop.wait(_LOOK_S):
            return


def is_disk_low(hub: Hub) -> bool:
    return shutil.disk_usage(hub.site.state_dir).free < LOW_DISK_BYTES


def _last_day(hub: Hub, now_s: float) -> tuple[float, bool]:
    """Its coverage, and whether it ends in an interruption."""
    end_s = now_s - UNREPORTED_S
    day = read_traffic(hub.db, hub.site, end_s - DAY_S, end_s)
    coverage = sum(until_s - from_s for from_s, until_s in day.observed.tolist()) / DAY_S
    return round(coverage, 3), bool((day.interruptions > end_s - UNREPORTED_S).any())


def _faults(hub: Hub, workers: Workers, is_clock_set: bool) -> Iterator[Fault]:
    if not is_clock_set:
        yield Fault(reason="clock", detail="has not been set since the board started")
    if is_disk_low(hub):
        yield Fault(reason="disk", detail=f"under {LOW_DISK_BYTES // 10**6} MB is free")
    for name, cause in workers.failing.items():
        yield Fault(reason="duty", detail=f"{name}: {cause}"[:300])
    if problem := hub.link.problem or hub.link.refusal:
        yield Fault(reason="broker", detail=str(problem))
    if hub.uplink and (problem := hub.uplink.problem or hub.uplink.refusal):
        yield Fault(reason="uplink", detail=str(problem))
    for name, link in ("site's", hub.link), ("centre's", hub.uplink):
        expires = link.certificate_expires if link else None
        if expires and expires - utc(time.time()) < CERTIFICATE_NOTICE:
            detail = f"the {name} broker is certified only until {expires:%Y-%m-%d}"
            yield Fault(reason="certificate", detail=detail)


def latest_findings(db: sqlite3.Connection, site: Site, now_epoch_s: float) -> dict[str, Finding]:
    """What fusion knows about each node at present."""
    layout = layout_at(read_layouts(db, site), now_epoch_s)
    window = layout.window_at(now_epoch_s)
    return layout.fuser.findings(window.origin_s, history_before(db, window.start_s, layout.from_s))
