"""The check of an installation by the traffic that passes it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext

from central_hub.fusion.listeners import listeners_of
from central_hub.store.database import open_store, store_path
from central_hub.store.votes import latest_votes
from passby.checks.installation.inspection import LEAST_PLACES, LEAST_VEHICLES, inspect_site
from passby.checks.result import CheckResult
from passby.offline.feedback import QUIET, Feedback
from passby.offline.site_replay import site_votes
from roadside.errors import UserError
from roadside.messages.vote import Vote
from roadside.site import Site

RECENT_VEHICLES = 200  # few enough that a corrected mistake soon stops showing

ProgressBar = Callable[[str], AbstractContextManager[Feedback]]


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
        if len({node.position_m for node in listeners_of(site)}) < LEAST_PLACES:
            detail += f", but checking positions needs nodes at {LEAST_PLACES} places"
        yield CheckResult("traffic", "ok", detail)


def _stored_votes(site: Site) -> list[Vote]:
    if not store_path(site).exists():
        return []
    with closing(open_store(site)) as db:
        return latest_votes(db, RECENT_VEHICLES * len(site.nodes))
