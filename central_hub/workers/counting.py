"""Keeps the stored vehicles equal to a replay of the stored votes.

All its state is in the store, so a restart or a rollback loses and repeats nothing.
"""

import math
import sqlite3
import time

from central_hub.fusion.corrections import CORRECT_AFTER_S, correct
from central_hub.fusion.passages import Passage
from central_hub.fusion.windows import LOOK_BACK_S, Fuser
from central_hub.hub import Hub
from central_hub.store import windows
from central_hub.store.bins import mark_stale
from central_hub.store.database import transaction
from central_hub.store.vehicles import entries_between, put_entry
from central_hub.store.votes import changes_since, delete_votes, votes_between
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

_FUSE_S = 0.25
_YIELD_S = 0.05  # between pieces of a backlog, so that the intake can use the store
_DRAIN_S = 1.0  # fusing a backlog while it arrives would slow it, and cause many corrections
# The work of one call. Either is done in about a tenth of a second.
VOTES_READ = 20_000
VOTES_FUSED = 1_000
LEAST_WINDOW_COST = 50  # in votes
LONGEST_TICK_S = 3600  # a longer time between votes may be a step of the clock


def run(hub: Hub) -> None:
    updater = VehicleUpdater(hub.site, hub.db)
    while not hub.stop.wait(_YIELD_S if updater.is_behind(time.time()) else _FUSE_S):
        if hub.is_receiving_backlog:
            hub.stop.wait(_DRAIN_S)
        with transaction(hub.db):
            vehicles = updater.advance(time.time())
            for vehicle in vehicles:
                hub.publish(vehicle)
        if vehicles:
            hub.queued.set()  # again, now that the sender can see them
        hub.fused_s = time.monotonic()


class VehicleUpdater:
    def __init__(self, site: Site, db: sqlite3.Connection) -> None:
        self._db = db
        self._fuser = Fuser(site)
        self._keep_s = site.hub.keep_votes_days * 86_400
        self._hold_s = self._fuser.hold_s

    def advance(self, now_epoch_s: float) -> list[Vehicle]:
        """The new, corrected and withdrawn vehicles, in the order in which to publish them."""
        changed: dict[str, Vehicle] = {}
        with transaction(self._db):
            self._mark_new_votes(now_epoch_s)
            # The present comes first, so that a backlog does not delay the traffic of now.
            for from_s in now_epoch_s - self._hold_s - CORRECT_AFTER_S, -math.inf:
                work = 0
                while work < VOTES_FUSED:
                    start_s = windows.next_due(self._db, from_s, now_epoch_s, self._hold_s)
                    if start_s is None:
                        break
                    work += LEAST_WINDOW_COST + self._fuse(start_s, now_epoch_s, changed)
        return sorted(changed.values(), key=lambda vehicle: (not vehicle.withdrawn, vehicle.time))

    def is_behind(self, now_epoch_s: float) -> bool:
        """Whether `advance` has work left."""
        _, times_s = changes_since(self._db, windows.read_progress(self._db).seq, limit=1)
        due = windows.next_due(self._db, -math.inf, now_epoch_s, self._hold_s)
        return bool(times_s) or due is not None

    def _mark_new_votes(self, now_s: float) -> None:
        before = windows.read_progress(self._db)
        seq, times_s = changes_since(self._db, before.seq, VOTES_READ)
        if not times_s:
            return
        run_s = before.run_s + min(max(now_s - before.clock_s, 0), LONGEST_TICK_S)
        shifts_s = (-self._fuser.reach_s, 0, LOOK_BACK_S)
        starts_s = {self._fuser.start_of(at_s + shift) for at_s in times_s for shift in shifts_s}
        windows.touch(self._db, starts_s, windows.FusionProgress(seq, now_s, run_s))
        for start_s in windows.seal_oldest(self._db, run_s - self._keep_s, now_s - self._keep_s):
            delete_votes(self._db, start_s, start_s + self._fuser.window_s)

    def _fuse(self, start_s: int, now_s: float, changed: dict[str, Vehicle]) -> int:
        """Bring one window up to date, and return how many votes that took."""
        db, window_s = self._db, self._fuser.window_s
        end_s = start_s + window_s
        if windows.any_sealed(db, start_s - window_s, end_s):
            windows.skip(db, start_s)
            return 0
        votes = votes_between(db, *self._fuser.vote_interval(start_s))
        passages: list[Passage] = []
        summary = None
        if any(start_s <= vote.time.timestamp() < end_s for vote in votes):
            history = windows.history_before(db, start_s)
            passages, summary = self._fuser.fuse_window(start_s, votes, history)
        stored = entries_between(db, start_s - self._hold_s, end_s + self._hold_s)
        held_s = []
        for entry, due_s, is_published in correct(stored, passages, start_s, end_s):
            if now_s < due_s <= now_s + self._hold_s:
                held_s.append(due_s)
                continue
            put_entry(db, entry)
            if is_published:
                changed[entry.vehicle.id] = entry.vehicle
        if windows.settle(db, start_s, summary, min(held_s, default=None)):
            mark_stale(db, [(start_s, end_s)])
        return len(votes)
