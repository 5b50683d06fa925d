"""The state of every site now, with those that need attention first."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from central_hub.centre.store.database import Database
from central_hub.centre.store.records import open_queues
from central_hub.centre.store.sites import SiteFault, SiteState, site_faults, site_states
from roadside.messages.hub_status import SILENT_HUB_S
from roadside.messages.resend import DAY_S

# The open bin is revised each minute, from windows that fusion has finished.
_QUEUE_OVER_S = 300.0

Level = Literal["bad", "warn", "good"]
_LEVELS: tuple[Level, ...] = "bad", "warn", "good"


@dataclass(frozen=True)
class SiteProblem:
    node: str | None
    reason: str
    detail: str
    since_s: float | None


@dataclass(frozen=True)
class SiteOverview:
    site: str
    level: Level  # bad if the hub or all its nodes are offline
    problems: list[SiteProblem]  # the oldest first
    online: bool
    heard_s: float | None
    nodes: int | None
    nodes_well: int | None
    latitude: float | None
    longitude: float | None
    today_count: int | None
    usual_count: float | None
    queue_since_s: float | None


def overview(db: Database, now_s: float, site_id: str | None = None) -> list[SiteOverview]:
    """By level, and within a level the longest unwell first."""
    faults = defaultdict(list)
    with db.snapshot():
        states, queues_s = site_states(db, site_id), open_queues(db, now_s - DAY_S)
        for fault in site_faults(db, site_id):
            faults[fault.site].append(fault)

    def urgency(site: SiteOverview) -> tuple[int, float, str]:
        since_s = site.problems[0].since_s if site.problems else None
        return _LEVELS.index(site.level), since_s or math.inf, site.site

    sites = (_site(state, faults[state.site], queues_s.get(state.site), now_s) for state in states)
    return sorted(sites, key=urgency)


def _site(
    state: SiteState, faults: Sequence[SiteFault], queue_s: float | None, now_s: float
) -> SiteOverview:
    ordered = sorted(faults, key=lambda fault: (fault.since_s, fault.node))
    problems = [SiteProblem(f.node or None, f.reason, f.detail, f.since_s) for f in ordered]
    online = bool(state.online) and now_s - (state.heard_s or 0) < SILENT_HUB_S
    if not online:  # its other faults may have ended since
        will = [each for each in problems if (each.node, each.reason) == (None, "offline")]
        detail = "has stopped reporting" if state.heard_s else "has sent no status"
        problems = will or [SiteProblem(None, "offline", detail, state.heard_s)]
    offline = sum(problem.reason == "offline" for problem in problems)
    is_down = not online or offline == state.nodes != 0
    day = state.day
    is_today = now_s < (day.day_end_s or 0)
    if queue_s is None and now_s - (day.queue_until_s or 0) < _QUEUE_OVER_S:
        queue_s = day.queue_since_s
    return SiteOverview(
        site=state.site,
        level="bad" if is_down else "warn" if problems else "good",
        problems=problems,
        online=online,
        heard_s=state.heard_s,
        nodes=state.nodes,
        nodes_well=state.nodes_well if online else None,
        latitude=state.latitude,
        longitude=state.longitude,
        today_count=day.today_count if is_today else None,
        usual_count=day.usual_count if is_today else None,
        queue_since_s=queue_s if online else None,
    )
