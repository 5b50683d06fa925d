"""Correcting positions that were typed wrongly: what would change, and then the change."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from central_hub.hub import Hub
from central_hub.store import windows
from central_hub.store.database import hub_lock, open_store, transaction
from central_hub.store.layout_changes import Move, adopt_layout, correct_positions, misplaced
from central_hub.store.layouts import BEGINNING_S, layouts_between, read_layouts
from central_hub.store.vehicles import totals_from
from central_hub.workers.counting import VehicleUpdater
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.site import Site
from roadside.system.clock import is_synchronised


@dataclass(frozen=True)
class VehicleTotals:
    vehicles: int
    mean_speed_kmh: float | None


@dataclass(frozen=True)
class Correction:
    start: datetime | None  # none for the beginning of the record
    is_cut_short: bool  # it starts later than asked, since earlier votes have been deleted
    moves: list[Move]
    before: VehicleTotals
    after: VehicleTotals
    changed: int  # vehicles that are revised, withdrawn or added


def correct_layout(
    site: Site, start_s: float | None, confirm: Callable[[Correction], bool]
) -> bool:
    """Apply the site file's positions to the past, if `confirm` agrees with the result.

    With no `start_s`, for as long as the latest other positions held.
    """
    open_store(site, create=False).close()
    hub = Hub(site, threading.Event())  # never connected: its messages wait in the store
    with hub_lock(site), closing(hub.db) as db, transaction(db):
        now_s = time.time()
        adopt_layout(db, site, now_s, is_synchronised())
        asked_s, from_s, moves = _plan(hub, start_s, now_s)
        _catch_up(hub, now_s)
        before = VehicleTotals(*totals_from(db, from_s))
        correct_positions(db, site, from_s)
        changed = _catch_up(hub, now_s)
        start = None if from_s == BEGINNING_S else utc(from_s)
        after = VehicleTotals(*totals_from(db, from_s))
        is_cut_short = from_s > math.floor(asked_s)
        agreed = confirm(Correction(start, is_cut_short, moves, before, after, changed))
        if not agreed:
            db.rollback()
    return agreed


def _plan(hub: Hub, start_s: float | None, now_s: float) -> tuple[float, int, list[Move]]:
    """The time that was asked for, the first that can be corrected, and what differs from then."""
    site, layouts = hub.site, read_layouts(hub.db, hub.site)
    if start_s is None:
        runs = groupby(layouts, lambda each: misplaced(each, site, each.from_s))
        start_s = max((next(run).from_s for wrong, run in runs if wrong), default=now_s)
    from_s = math.floor(start_s)
    if (sealed_s := windows.last_sealed_s(hub.db)) is not None:
        from_s = max(from_s, sealed_s + 2 * max(each.fuser.window_s for each in layouts))
    moves = [
        move
        for layout, at_s, _ in layouts_between(layouts, from_s, math.inf)
        for move in misplaced(layout, site, at_s)
    ]
    if not moves:
        cause = "has the same positions as the store, for the time of which votes are kept"
        raise UserError(f"site {site.id}", cause, "First correct position_m in the site file")
    return start_s, from_s, list(dict.fromkeys(moves))


def _catch_up(hub: Hub, now_s: float) -> int:
    """Fuse all that is due, and return how many vehicles have changed."""
    updater, changed = VehicleUpdater(hub.site, hub.db), set()
    while updater.is_behind(now_s):
        for vehicle in updater.advance(now_s):
            hub.publish(vehicle)
            changed.add(vehicle.id)
    return len(changed)
