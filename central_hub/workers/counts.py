"""Keeps the stored bins equal to a count of the stored vehicles and listening intervals.

It publishes each revision of a bin, and the FIWARE entities of the bins that have ended.
What is left to do is in the store, so a restart loses and repeats nothing.
"""

import math
import sqlite3
import time
from typing import NamedTuple

import numpy as np

from central_hub.counts.bin_intervals import intervals_in_bin
from central_hub.counts.bin_table import BinTable, streams_of
from central_hub.counts.classing import Classing
from central_hub.counts.fiware import observations
from central_hub.counts.local_time import DAY_S, HOUR_S, bin_edges
from central_hub.hub import Hub
from central_hub.store import bins, listening, windows
from central_hub.store.database import transaction
from central_hub.store.layouts import longest_hold_s, read_layouts
from central_hub.store.traffic import pack_hour, read_traffic
from roadside.messages.bin import Bin, ClassedBy, EstimatedBy
from roadside.messages.message import utc
from roadside.site import Site

_EVERY_S = 2.0
_YIELD_S = 0.1  # between pieces of a backlog, so that fusion can use the store
LONGEST_WAIT_S = DAY_S  # a bin waits this long for a silent node before it is final
OPEN_EVERY_S = 60.0  # each revision crosses a paid link
ENDED_EVERY_S = 10.0  # nodes report their listening this often
_LONGEST_FILL_S = 7 * DAY_S  # a longer absence may be a step of the clock, and gets no empty bins
_BINS_AT_ONCE = 20  # some tens of milliseconds, for which the store is locked


def run(hub: Hub) -> None:
    updater = BinUpdater(hub.site, hub.db)
    while not hub.stop.wait(_YIELD_S if updater.is_behind else _EVERY_S):
        now_s = time.time()
        with transaction(hub.db):
            for bin_, former in updater.advance(now_s):
                slot = f"{bin_.start.timestamp():.0f}"
                hub.publish(bin_, slot)
                if bin_.end.timestamp() <= now_s:
                    for entity in observations(hub.site, bin_, former):
                        hub.publish(entity, f"{slot} {entity.id}")


class Revision(NamedTuple):
    bin: Bin
    former: Bin | None


class BinUpdater:
    def __init__(self, site: Site, db: sqlite3.Connection) -> None:
        self.is_behind = False
        self._site, self._db = site, db
        layouts = read_layouts(db, site)
        self._hold_s, self._reach_s = longest_hold_s(layouts), layouts[-1].fuser.reach_s
        self._revised_s: dict[int, float] = {}  # by start, for the bins revised recently

    def advance(self, now_s: float) -> list[Revision]:
        """Count stale bins again, the latest first, and give those that came out different."""
        db, revisions = self._db, []
        self._revised_s = {
            start_s: at_s
            for start_s, at_s in self._revised_s.items()
            if 0 <= now_s - at_s < OPEN_EVERY_S
        }
        with transaction(db):
            self._mark_changes(now_s)
            settled_s = self._settled_s(now_s)
            bins.mark_settled(db, settled_s)
            before_s, counted = math.inf, 0
            while (
                counted < _BINS_AT_ONCE and (at_s := bins.latest_stale_s(db, before_s)) is not None
            ):
                start_s, end_s = bins.edges_around(db, at_s, self._usual_edges(at_s))
                before_s = start_s
                pause_s = OPEN_EVERY_S if now_s < end_s + ENDED_EVERY_S else ENDED_EVERY_S
                if now_s - self._revised_s.get(start_s, -math.inf) >= pause_s:
                    counted += 1
                    if revision := self._recount(start_s, end_s, now_s, settled_s):
                        revisions.append(revision)
        self.is_behind = counted == _BINS_AT_ONCE
        return revisions[::-1]

    def _usual_edges(self, at_s: int) -> tuple[int, int]:
        edges_s = bin_edges(at_s, at_s, self._site.hub.bin_minutes * 60, self._site.time_zone)
        return int(edges_s[0]), int(edges_s[1])

    def _mark_changes(self, now_s: float) -> None:
        """New listening makes a bin stale. So does passing time, so that a gap also gets a bin."""
        minute = int(now_s // 60)
        former = bins.read_progress(self._db)
        former_seq, former_minute = former or (0, minute)
        seq, changed = listening.changes_since(self._db, former_seq)
        if 0 < (minute - former_minute) * 60 <= _LONGEST_FILL_S:
            changed.append((former_minute * 60, minute * 60))
        if (seq, minute) != former:
            bins.mark_stale(self._db, changed)
            bins.write_progress(self._db, seq, minute)

    def _settled_s(self, now_s: float) -> float:
        """Up to when nothing more is expected. A node reports listening after its votes."""
        since_s = now_s - LONGEST_WAIT_S
        by_node = listening.listening_between(self._db, since_s, now_s)
        ends_s = {node: max(end_s for _, end_s in own) for node, own in by_node.items()}
        listeners = self._site.listeners
        reported_s = min((ends_s.get(node.id, since_s) for node in listeners), default=since_s)
        unfused_s = windows.next_due(self._db, -math.inf, now_s, self._hold_s)
        return min(reported_s, now_s if unfused_s is None else unfused_s) - self._reach_s

    def _recount(self, start_s: int, end_s: int, now_s: float, settled_s: float) -> Revision | None:
        db = self._db
        bins.mark_fresh(db, start_s, end_s)
        for hour in range(start_s // HOUR_S, min(math.ceil(end_s / HOUR_S), int(now_s // HOUR_S))):
            pack_hour(db, hour)
        traffic = read_traffic(db, self._site, start_s, end_s)
        [fields] = BinTable(traffic, streams_of(traffic), np.array([start_s, end_s])).rows()
        fields["intervals"] = intervals_in_bin(traffic, start_s, end_s)
        former = next(iter(bins.bins_between(db, start_s, end_s)), None)
        if not former and fields["count"] is None and now_s < end_s + ENDED_EVERY_S:
            if now_s >= end_s:
                bins.mark_stale(db, [(start_s, end_s)])
            return None  # too early to call it a gap
        final = end_s <= settled_s or bool(former and former.final and end_s <= now_s)
        fields["classed_by"] = _classed_by(traffic.classing, start_s, end_s)
        # A layout that began after the bin's last observed moment says nothing of its vehicles.
        last_s = traffic.observed.max(initial=start_s)
        resolution = [each for each in traffic.resolutions if each.from_s < last_s][-1]
        if resolution.gap_s is not None:
            fields["estimated_by"] = EstimatedBy(**resolution._asdict())
        counted = Bin(**fields, final=final, revision=former.revision if former else 0)
        if counted == former:
            return None
        # The ends of an interruption are known only later, and may lie in the next bins.
        for from_s, until_s in _interruptions(counted) ^ _interruptions(former):
            bins.mark_stale(db, [(start_s + from_s - 0.5, start_s + until_s + 0.5)])
        revised = counted.model_copy(update={"revision": counted.revision + 1})
        bins.put_bin(db, revised)
        self._revised_s[start_s] = now_s
        return Revision(revised, former)


def _interruptions(bin_: Bin | None) -> set[tuple[float, float]]:
    return set(bin_.intervals.get("interruptions", ()) if bin_ and bin_.intervals else ())


def _classed_by(classing: Classing, start_s: int, end_s: int) -> ClassedBy:
    from_s = min(classing.trusted_from_s, end_s)
    trusted_from = utc(from_s) if from_s > start_s else None
    return ClassedBy(
        model=classing.model or "", checked=classing.checked, trusted_from=trusted_from
    )
