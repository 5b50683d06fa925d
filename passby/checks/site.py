"""The checks of a whole site, run on its hub."""

import queue
from collections.abc import Iterator

from passby.checks.board import Meters, broker_result, check_node
from passby.checks.result import CheckResult
from passby.checks.traffic import ProgressBar, check_traffic
from roadside.errors import UserError
from roadside.messages.hub_status import Fault, HubStatus
from roadside.mqtt.credentials import check_credentials
from roadside.mqtt.link import Link
from roadside.site import Site
from roadside.site.broker import hub_login

STATUS_WAIT_S = 3.0  # it is retained, so it comes at once or not at all


def run_checks(
    site: Site, node_id: str | None, seconds: float, meters: Meters, progress_bar: ProgressBar
) -> Iterator[CheckResult]:
    """Recordings need no broker. On a site with one node, only that board is checked."""
    node = site.node(node_id) if node_id else None
    yield CheckResult("site file", "ok", f"{site.id}, {len(site.nodes)} node(s)")
    recorded = _is_recorded(site)
    live = "broker" in site.model_fields_set or not recorded
    if node or (live and len(site.nodes) == 1):
        yield from check_node(site, node or site.nodes[0], seconds, meters)
        return
    if live:
        yield from check_running(site)
    yield from check_traffic(site, recorded, progress_bar)


def _is_recorded(site: Site) -> bool:
    sensors = [sensor for node in site.nodes for sensor in node.sensors.values()]
    return bool(sensors) and all(sensor.file for sensor in sensors)


def check_running(site: Site) -> Iterator[CheckResult]:
    """The broker, and the status that the hub gives for itself and each node."""
    link = Link(site.broker, site.id, hub_login(site.id))
    try:
        check_credentials(site.broker, hub_login(site.id))
        with link.inbox(HubStatus) as statuses, link:
            link.wait_until_connected()
            yield broker_result(site, link)
            status = statuses.get(timeout=STATUS_WAIT_S)
    except (UserError, OSError) as error:
        yield CheckResult.failure("broker", error)
        return
    except queue.Empty:
        status = HubStatus(online=False)
    if not status.online:
        yield CheckResult("hub", "failed", "is not running", "Start `passby hub`")
        return
    yield _result("hub", status.faults, "See its log")
    for node_id, health in status.nodes.items():
        yield _result(
            node_id, health.faults, f"On its board, run `passby check SITE.toml {node_id}`"
        )


def _result(name: str, faults: tuple[Fault, ...], remedy: str) -> CheckResult:
    if not faults:
        return CheckResult(name, "ok", "is running")
    detail = "; ".join(f"{fault.reason}: {fault.detail.rstrip('.')}" for fault in faults)
    still_counting = all(fault.reason in ("certificate", "clock", "offset") for fault in faults)
    return CheckResult(name, "warning" if still_counting else "failed", detail, remedy)
