"""Keeps the stored vehicles equal to a replay of the stored votes, with the layout of their time.

Those in a queue are left out, or withdrawn once it is known.
All its state is in the store, so a restart or a rollback loses and repeats nothing.
"""

import math
import sqlite3
import time
from collections.abc import Iterator
from itertools import compress

from central_hub.counts.coverage import are_within
from central_hub.fusion.additions import already_known
from central_hub.fusion.corrections import CORRECT_AFTER_S, Change, Entry, correct
from central_hub.fusion.passages import Passage
from central_hub.fusion.windows import Summary
from central_hub.hub import Hub
from central_hub.store import windows
from central_hub.store.bins import mark_stale
from central_hub.store.database import transaction
from central_hub.store.deafness import record_deaf
from central_hub.store.layouts import (
    SiteLayout,
    Window,
    layout_at,
    longest_hold_s,
    read_layouts,
    windows_reading,
)
from central_hub.store.listening import listening_between
from central_hub.store.queues import uncounted_between
from central_hub.store.vehicles import entries_between, put_entry
from central_hub.store.votes import changes_since, delete_votes, votes_between
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

_FUSE_S = 0.25
_LATE_S, _RECHECK_S = 40.0, 5.0  # a node reports a queue in parts of 10 s, up to 25 s late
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
        self._layouts = read_layouts(db, site)  # they change only while no hub runs
        self._keep_s = site.hub.keep_votes_days * 86_400
        self._hold_s = longest_hold_s(self._layouts)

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
        seq = windows.read_progress(self._db).seq
        due = windows.next_due(self._db, -math.inf, now_epoch_s, self._hold_s)
        return changes_since(self._db, seq, limit=1)[0] != seq or due is not None

    def _mark_new_votes(self, now_s: float) -> None:
        before = windows.read_progress(self._db)
        seq, times_s = changes_since(self._db, before.seq, VOTES_READ)
        if seq == before.seq:
            return
        run_s = before.run_s + min(max(now_s - before.clock_s, 0), LONGEST_TICK_S)
        starts_s = windows_reading(self._layouts, times_s)
        windows.touch(self._db, starts_s, windows.FusionProgress(seq, now_s, run_s))
        for start_s in windows.seal_oldest(self._db, run_s - self._keep_s, now_s - self._keep_s):
            window = layout_at(self._layouts, start_s).window_at(start_s)
            delete_votes(self._db, start_s, window.end_s)

    def _fuse(self, start_s: int, now_s: float, changed: dict[str, Vehicle]) -> int:
        """Bring one window up to date, and return how many votes that took."""
        db, layout = self._db, layout_at(self._layouts, start_s)
        window, window_s = layout.window_at(start_s), layout.fuser.window_s
        if windows.any_sealed(db, window.origin_s - window_s, window.origin_s + window_s):
            windows.skip(db, start_s)
            return 0
        interval = layout.fuser.vote_interval(window.origin_s)
        votes = votes_between(db, *interval)
        passages, summary = self._passages(layout, window, votes)
        kept_from_s = max(window.origin_s - window_s + 1, layout.from_s)
        if (kept_seq := windows.kept_seq_between(db, kept_from_s, window.end_s)) is not None:
            # The earlier votes have been counted. Add only what is not found without the late ones.
            without, _ = self._passages(layout, window, votes_between(db, *interval, kept_seq))
            passages = _new_among(passages, [passage.vehicle for passage in without])
        spells = uncounted_between(db, self._layouts, interval[0] - _LATE_S, interval[1]).all
        if len(spells):
            are_lost = are_within(spells, [one.vehicle.time.timestamp() for one in passages])
            passages = list(compress(passages, ~are_lost))
        held_s = []
        for entry, due_s, is_published in self._changes(layout, window, passages, votes):
            if len(spells) and _may_go_on(spells[-1, 1], entry.vehicle, now_s):
                due_s = now_s + _RECHECK_S
            if now_s < due_s <= now_s + self._hold_s:
                held_s.append(due_s)
                continue
            put_entry(db, entry)
            if is_published:
                changed[entry.vehicle.id] = entry.vehicle
        if windows.settle(db, start_s, summary, min(held_s, default=None)):
            mark_stale(db, [(start_s, window.end_s)])
        record_deaf(db, start_s, summary.deaf if summary else None)
        return len(votes)

    def _passages(
        self, layout: SiteLayout, window: Window, votes: list[Vote]
    ) -> tuple[list[Passage], Summary | None]:
        if not any(window.start_s <= vote.time.timestamp() < window.end_s for vote in votes):
            return [], None
        history = windows.history_before(self._db, window.start_s, layout.from_s)
        listening = listening_between(self._db, *layout.fuser.listening_interval(window.origin_s))
        passages, summary = layout.fuser.fuse_window(window.origin_s, votes, history, listening)
        return [passage for passage in passages if layout.holds_at(passage.first_s)], summary

    def _changes(
        self, layout: SiteLayout, window: Window, passages: list[Passage], votes: list[Vote]
    ) -> Iterator[Change]:
        """None is to a vehicle that is kept, or that belongs to another layout."""
        near = entries_between(self._db, window.start_s - self._hold_s, window.end_s + self._hold_s)
        own, standing = [], []
        for change, entry in near.items():
            is_kept = change <= layout.kept_change and not _was_redated(entry, window, votes)
            if not is_kept and layout.holds_at(entry.first_vote_s):
                own.append(entry)
            elif not entry.vehicle.withdrawn and (is_kept or entry.first_vote_s < layout.from_s):
                standing.append(entry.vehicle)
        used_ids = {entry.vehicle.id for entry in near.values()}
        own_ids = {entry.vehicle.id for entry in own}
        for each in correct(own, _new_among(passages, standing), window.start_s, window.end_s):
            vehicle = each.entry.vehicle
            is_new = vehicle.id not in own_ids
            while is_new and vehicle.id in used_ids:
                vehicle = vehicle.model_copy(update={"id": vehicle.id + "x"})
            yield each._replace(entry=each.entry._replace(vehicle=vehicle))


def _may_go_on(end_s: float, vehicle: Vehicle, now_s: float) -> bool:
    """Whether a queue that is known up to `end_s` may turn out to hold this vehicle."""
    return not vehicle.withdrawn and end_s <= vehicle.time.timestamp() <= now_s < end_s + _LATE_S


def _was_redated(entry: Entry, window: Window, votes: list[Vote]) -> bool:
    """Whether all its votes have moved to their true time, where they make the vehicle anew."""
    own = set(zip(entry.vehicle.nodes, entry.vehicle.votes, strict=False))
    is_here = window.start_s <= entry.first_vote_s < window.end_s
    return is_here and own.isdisjoint((vote.node, vote.id) for vote in votes)


def _new_among(passages: list[Passage], known: list[Vehicle]) -> list[Passage]:
    old = already_known([passage.vehicle for passage in passages], known) if known else ()
    return [passage for at, passage in enumerate(passages) if at not in old]
