"""The checks of a whole site, run on its hub: its daemons, and its installation by the traffic."""

import queue
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext

from central_hub.store.database import open_store, store_path
from central_hub.store.votes import latest_votes
from passby.checks.board import Meters, broker_result, check_node
from passby.checks.installation.inspection import LEAST_PLACES, LEAST_VEHICLES, inspect_site
from passby.checks.pair import check_recorded_pair
from passby.checks.result import CheckResult
from passby.offline.feedback import QUIET, Feedback
from passby.offline.site_replay import site_votes
from roadside.errors import UserError
from roadside.messages.hub_status import Fault, HubStatus
from roadside.messages.vote import Vote
from roadside.mqtt.credentials import check_credentials
from roadside.mqtt.link import Link
from roadside.site import Site
from roadside.site.broker import hub_login

STATUS_WAIT_S = 3.0  # it is retained, so it comes at once or not at all
RECENT_VEHICLES = 200  # few enough that a corrected mistake soon stops showing

ProgressBar = Callable[[str], AbstractContextManager[Feedback]]


def run_checks(
    site: Site,
    node_id: str | None,
    seconds: float | None,
    meters: Meters,
    progress_bar: ProgressBar,
) -> Iterator[CheckResult]:
    """Recordings need no broker. On a site with one node, only that board is checked."""
    node = site.node(node_id) if node_id else None
    yield CheckResult("site file", "ok", f"{site.id}, {len(site.nodes)} node(s)")
    sensors = [sensor for each in site.nodes for sensor in each.sensors.values()]
    recorded = bool(sensors) and all(sensor.file for sensor in sensors)
    live = "broker" in site.model_fields_set or not recorded
    if node or (live and len(site.nodes) == 1):
        yield from check_node(site, node or site.nodes[0], seconds, meters)
        return
    if live:
        yield from check_running(site)
    if recorded:
        for each in site.nodes:
            yield from check_recorded_pair(each)
    yield from check_traffic(site, recorded, progress_bar)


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


def check_traffic(
    site: Site, recorded: bool, progress_bar: ProgressBar = lambda _: nullcontext(QUIET)
) -> Iterator[CheckResult]:
    try:
        with progress_bar("Listening") as feedback:
            votes = site_votes(site, feedback=feedback) if recorded else _stored_votes(site)
        inspection = inspect_site(site, votes)
    except (UserError, OSError) as error:
        yield CheckResult.failure("traffic", error)
        return
    for mistake in inspection.mistakes:
        mild = mistake.kind == "clock"  # fusion corrects it
        yield CheckResult(
            mistake.kind, "warning" if mild else "failed", mistake.detail, mistake.remedy
        )
    count = inspection.vehicle_count
    if inspection.mistakes:
        return
    if count < LEAST_VEHICLES:
        detail = f"{count} vehicles are too few to check the installation"
        remedy = f"Check again after {LEAST_VEHICLES}; if more have passed, check every position_m"
        yield CheckResult("traffic", "warning", detail, remedy)
    else:
        detail = f"{count} vehicles show no installation mistake"
        if len({node.position_m for node in site.listeners}) < LEAST_PLACES:
            detail += f", but checking positions needs nodes at {LEAST_PLACES} places"
        yield CheckResult("traffic", "ok", detail)


def _stored_votes(site: Site) -> list[Vote]:
    if not store_path(site).exists():
        return []
    with closing(open_store(site)) as db:
        return latest_votes(db, RECENT_VEHICLES * len(site.nodes))
