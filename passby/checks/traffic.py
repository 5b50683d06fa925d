"""The check of an installation by the traffic that passes it."""

from collections.abc import Iterator
from contextlib import closing

from central_hub.fusion.listeners import listeners_of
from central_hub.store.database import open_store, store_path
from central_hub.store.votes import latest_votes
from passby.checks.installation import inspect_site
from passby.checks.installation.inspection import LEAST_PLACES, LEAST_VEHICLES
from passby.checks.result import CheckResult
from passby.cli.terminal import progress
from passby.offline.site_replay import site_votes
from roadside.errors import UserError
from roadside.messages.vote import Vote
from roadside.site import Site

RECENT_VEHICLES = 200  # few enough that a mended mistake is soon forgotten


def check_traffic(site: Site, recorded: bool) -> Iterator[CheckResult]:
    try:
        inspection = inspect_site(site, _votes(site, recorded))
    except (UserError, OSError) as error:
        yield CheckResult.failure("traffic", error)
        return
    for mistake in inspection.mistakes:
        corrected = mistake.kind == "clock"  # by fusion itself
        yield CheckResult(
            mistake.kind, "warning" if corrected else "failed", mistake.detail, mistake.remedy
        )
    count = inspection.vehicle_count
    if inspection.mistakes:
        return
    if count < LEAST_VEHICLES:
        detail = f"{count} vehicles are too few to check the installation"
        remedy = f"Check again after {LEAST_VEHICLES}; if more have passed, check every position_m"
        yield CheckResult("traffic", "warning", detail, remedy)
    else:
        detail = f"{count} vehicles show no mistake of installation"
        if len({node.position_m for node in listeners_of(site)}) < LEAST_PLACES:
            detail += f", but it takes nodes at {LEAST_PLACES} places to check positions"
        yield CheckResult("traffic", "ok", detail)


def _votes(site: Site, recorded: bool) -> list[Vote]:
    if recorded:
        with progress("Listening") as report:
            return site_votes(site, report=report)
    if not store_path(site).exists():
        return []
    with closing(open_store(site)) as db:
        return latest_votes(db, RECENT_VEHICLES * len(site.nodes))
