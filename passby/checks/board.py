"""The checks of one node, run on its own board."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from threading import Event

from edge_node.capture.capture import Capture, sources_for
from edge_node.capture.sensor_health import FAULTS, NOTABLE_LOSS, SensorHealth
from edge_node.capture.source import Lost
from edge_node.delivery.vote_sender import node_folder
from passby.checks.pair import PairCheck, check_recorded_pair
from passby.checks.result import CheckResult
from roadside.errors import UserError
from roadside.messages.node_status import SensorStatus
from roadside.mqtt.credentials import check_credentials
from roadside.mqtt.link import Link
from roadside.site import Node, Site
from roadside.site.broker import node_login
from roadside.site.camera import Camera
from roadside.site.sensors import Channel
from roadside.system.clock import boot_s, is_synchronised

WATCH_S, PAIR_WATCH_S = 5.0, 60.0  # a pair is checked by the vehicles that pass
CLIPPED_SHARE = 0.001
LEAST_FREE_MB = 400  # a full outbox needs 300
CERTIFICATE_DAYS = 30

# A display is a context, which closes before the next result is printed.
Meters = Callable[[], AbstractContextManager[Callable[[Mapping[Channel, SensorStatus]], None]]]


def check_node(
    site: Site, node: Node, seconds: float | None, meters: Meters
) -> Iterator[CheckResult]:
    yield from _sensors(node, seconds, meters)
    if node.camera:
        yield _camera(node.camera)
    yield _model(site, node)
    yield _clock()
    yield _disk(site, node)
    yield _broker(site, node)


def _sensors(node: Node, seconds: float | None, meters: Meters) -> Iterator[CheckResult]:
    if not node.sensors and not node.camera:
        yield CheckResult("sensors", "failed", "there are none", "Add a microphone or a geophone")
    try:
        sources = sources_for(node.sensors)
    except UserError as error:
        yield CheckResult.failure("sensors", error)
        return
    healths = {channel: SensorHealth() for channel in node.sensors}
    microphone = node.microphone
    live_pair = microphone.pair if microphone and not microphone.file else None
    pair_check = PairCheck(live_pair) if live_pair else None
    seconds = seconds or (PAIR_WATCH_S if live_pair else WATCH_S)
    ends_s: dict[Channel, float] = {}
    with Capture(sources) as capture, meters() as show:
        for event in capture.events(Event()):
            if isinstance(event, Lost):
                ends_s[event.channel] = 0.0
                if event.fault:
                    healths[event.channel].lose(event)
            elif event:
                ends_s.setdefault(event.channel, boot_s() + seconds)
                healths[event.channel].push(event)
                if pair_check:
                    pair_check.push(event)
                show({channel: health.status() for channel, health in healths.items()})
            if len(ends_s) == len(healths) and boot_s() > max(ends_s.values(), default=0):
                break
    for channel, health in healths.items():
        yield _sensor(channel, health)
    if pair_check and pair_check.heard_s:
        yield from pair_check.results()
    yield from check_recorded_pair(node)


def _sensor(channel: Channel, health: SensorHealth) -> CheckResult:
    status = health.status()
    if health.fault and status.state != "ok":
        return CheckResult.failure(channel, health.fault)
    if status.state == "starting":
        return CheckResult.failure(channel, FAULTS["flat"])
    if status.clipped_share > CLIPPED_SHARE:
        return CheckResult.failure(channel, FAULTS["clipping"])
    if status.gaps or status.lost_share > NOTABLE_LOSS:
        detail = f"had {status.gaps} gap(s), and lost {status.lost_share:.1%} of its samples"
        return CheckResult(channel, "warning", detail, "Check its cable and the board's load")
    level = "silent just now" if status.level_db is None else f"{status.level_db:.0f} dB"
    return CheckResult(channel, "ok", f"{status.rate_hz:.0f} Hz, {level}")


def _camera(camera: Camera) -> CheckResult:
    try:
        from edge_node.camera.monitor import CameraMonitor

        monitor = CameraMonitor(camera)
    except (UserError, OSError) as error:
        return CheckResult.failure("camera", error)
    seen = monitor.classify_snapshot()
    if seen.problem:
        return CheckResult("camera", "failed", seen.problem, "Look at its snapshot yourself")
    if not monitor.jams:
        detail = f"sees {seen.label}, and no level is known to be a jam"
        return CheckResult(
            "camera", "warning", detail, "Name the jam levels in the camera's `congested`"
        )
    return CheckResult("camera", "ok", f"sees {seen.label}; a jam is {' or '.join(monitor.jams)}")


def _model(site: Site, node: Node) -> CheckResult:
    from edge_node.teaching.registry import ModelRegistry

    try:
        model = ModelRegistry(node_folder(site, node.id), node).model
    except (UserError, OSError) as error:
        return CheckResult.failure("model", error)
    detail = f"{model.path.name} knows {', '.join(model.classes)}"
    if missing := [channel for channel in model.channels if channel not in node.sensors]:
        detail = f"{model.path.name} reads the {missing[0]}, so every vehicle will be unknown"
        return CheckResult("model", "warning", detail, "Train a model for this node's sensors")
    return CheckResult("model", "ok", detail)


def _clock() -> CheckResult:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
    if is_synchronised():
        return CheckResult("clock", "ok", f"{now}, synchronised")
    remedy = "Speeds need the nodes' clocks to agree: run chrony, and see `chronyc sources`"
    return CheckResult("clock", "warning", f"{now}, not synchronised", remedy)


def _disk(site: Site, node: Node) -> CheckResult:
    folder = node_folder(site, node.id)
    # Making the folder here could leave it with another owner than the service's.
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        detail = f"{existing} cannot be written ({error.strerror})"
        return CheckResult("disk", "failed", detail, "Run as the node's user, or change state_dir")
    free_mb = shutil.disk_usage(existing).free // 10**6
    if free_mb < LEAST_FREE_MB:
        remedy = f"Free {LEAST_FREE_MB} MB, for the votes of a long outage"
        return CheckResult("disk", "warning", f"{free_mb} MB free", remedy)
    return CheckResult("disk", "ok", f"{free_mb} MB free")


def _broker(site: Site, node: Node) -> CheckResult:
    login = node_login(site.id, node.id)
    try:
        check_credentials(site.broker, login)
        with Link(site.broker, site.id, login) as link:
            link.wait_until_connected()
    except (UserError, OSError) as error:
        return CheckResult.failure("broker", error)
    return broker_result(site, link)


def broker_result(site: Site, link: Link) -> CheckResult:
    address = f"{site.broker.host}:{site.broker.port}"
    expires = link.certificate_expires
    if expires and (expires - datetime.now(UTC)).days < CERTIFICATE_DAYS:
        detail = f"{address} has a certificate that expires on {expires:%Y-%m-%d}"
        return CheckResult("broker", "warning", detail, "Renew it before then")
    tls = " over TLS" if site.broker.tls else ""
    return CheckResult("broker", "ok", f"{address} accepts the login{tls}")
