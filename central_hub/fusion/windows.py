"""Fusion in fixed windows of event time, so that the order of delivery cannot matter.

A vehicle belongs to the window of its earliest vote. A window's vehicles are a function of

- the votes of the window, and of its `reach_s` into the next;
- which nodes were listening in that time;
- the summaries of the windows before it: which peaks they took, and what they learnt.

A replay fuses each window once, in order. The hub fuses one again whenever any of that changes.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from math import ceil
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from central_hub.fusion.calibration import (
    DEAF_P_DETECT,
    Calibration,
    Finding,
    SiteRecord,
    calibrate,
)
from central_hub.fusion.carriageway import Carriageways, on_own_road
from central_hub.fusion.crowding import is_crowded
from central_hub.fusion.detections import Detections
from central_hub.fusion.listeners import REPORT_DUE_S, ListeningTimes
from central_hub.fusion.motion import SLOWEST_S_PER_M
from central_hub.fusion.parameters import TUNED, Parameters
from central_hub.fusion.passages import Passage, describe
from central_hub.fusion.records import site_record
from central_hub.fusion.selection import choose_tracks
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

SHORTEST_WINDOW_S = 120  # some fifteen vehicles to learn from, and milliseconds to fuse again
HISTORY_WINDOWS = 15  # of those that hold votes: half an hour, or longer on a quiet road
HISTORY_S = 6 * 3600
LOOK_BACK_S = 3.0  # a peak just before a window can hide a pass in it


class Summary(BaseModel):
    """What a window passes on to later windows."""

    version: Literal[1, 2] = 2  # the first had `records` in place of `record`; they are ignored
    taken: tuple[str, ...] = ()  # peaks past its end that its vehicles own
    carriageways: dict[str, Carriageways] = {}  # by direction, or for both
    record: SiteRecord = SiteRecord()
    crowded_until_s: float | None = None  # its end, if it was crowded
    deaf: tuple[str, ...] = Field(default=(), exclude=True)  # for counts; no later window reads it


def window_length_s(site: Site) -> int:
    return SHORTEST_WINDOW_S * ceil(_reach_s(site) / SHORTEST_WINDOW_S)


def _reach_s(site: Site) -> float:
    nodes = site.listeners or site.nodes
    places_m = [node.position_m for node in nodes]
    places_m += [place.position_m for node in nodes for place in node.formerly]
    return (max(places_m) - min(places_m)) * SLOWEST_S_PER_M + LOOK_BACK_S


class Fuser:
    def __init__(self, site: Site, tuned: Parameters = TUNED) -> None:
        self._one_way, self._tuned = site.one_way, tuned
        self._nodes = site.listeners or site.nodes  # a site of cameras still needs windows
        self._node_ids = {node.id for node in self._nodes}
        self._moves = sorted({place.until for node in self._nodes for place in node.formerly})
        self.reach_s, self.window_s = _reach_s(site), window_length_s(site)
        self.hold_s = self.window_s + self.reach_s  # a vehicle further ahead has a wrong date

    def start_of(self, epoch_s: float) -> int:
        return int(epoch_s // self.window_s) * self.window_s

    def vote_interval(self, start_s: int) -> tuple[float, float]:
        """The times of the votes that the window reads, the second excluded."""
        return start_s - LOOK_BACK_S, start_s + self.window_s + self.reach_s

    def listening_interval(self, start_s: int) -> tuple[float, float]:
        """The time of which the window needs to know who was listening."""
        from_s, until_s = self.vote_interval(start_s)
        return from_s - REPORT_DUE_S, until_s

    def findings(self, start_s: int, history: Sequence[Summary]) -> dict[str, Finding]:
        return dict(self._calibrate(start_s, [summary.record for summary in history]).findings)

    def fuse_window(
        self,
        start_s: int,
        votes: Sequence[Vote],
        history: Sequence[Summary],
        listening: ListeningTimes,
    ) -> tuple[list[Passage], Summary]:
        """`votes` are those of `vote_interval`. `history` is of earlier windows, oldest first."""
        from_s, until_s = self.listening_interval(start_s)
        listening = {
            node: [(first, last) for first, last in own if first < until_s and last > from_s]
            for node, own in listening.items()
        }
        before = history[-1] if history else Summary()
        records = [summary.record for summary in history if summary.record.nodes]
        past = records or [self._first_look(start_s, votes, listening)]
        passages, summary = self._fuse(start_s, votes, listening, before, past)
        summary.deaf = self._deaf(start_s, votes, listening, [*records, summary.record])
        return passages, summary

    def _deaf(
        self,
        start_s: int,
        votes: Sequence[Vote],
        listening: ListeningTimes,
        records: Sequence[SiteRecord],
    ) -> tuple[str, ...]:
        """A finding outlasts the fault, so the node must also be nearly silent in this window."""
        cast = Counter(vote.node for vote in votes)
        few = DEAF_P_DETECT * max(cast.values(), default=0)
        silent = [node.id for node in self._nodes if listening.get(node.id) and cast[node.id] < few]
        findings = self._calibrate(start_s, records).findings if silent else {}
        return tuple(node for node in silent if findings[node].deaf)

    def _first_look(
        self, start_s: int, votes: Sequence[Vote], listening: ListeningTimes
    ) -> SiteRecord:
        """With no past, a cautious look at the window itself stands in for it."""
        record = self._fuse(start_s, votes, listening, Summary(), [])[1].record
        findings = self._calibrate(start_s, [record]).findings
        nodes = {node: own._replace(unheard=0) for node, own in record.nodes.items()}
        # Only gross faults weigh on the classes, or each vote would revise every vehicle.
        for node in (node for node in nodes if not findings[node].unreliable):
            nodes[node] = nodes[node]._replace(compared=0, agreed=0)
        return record.model_copy(update={"nodes": nodes})

    def _calibrate(self, start_s: int, records: Sequence[SiteRecord]) -> Calibration:
        positions_m = self._positions_m(utc(start_s))
        return calibrate(positions_m, records, self.window_s, self._one_way, self._tuned)

    def _fuse(
        self,
        start_s: int,
        votes: Sequence[Vote],
        listening: ListeningTimes,
        summary: Summary,
        records: Sequence[SiteRecord],
    ) -> tuple[list[Passage], Summary]:
        learnt = self._calibrate(start_s, records)
        known = sorted(
            (vote for vote in votes if vote.node in self._node_ids),
            key=lambda vote: (vote.time, vote.id),
        )
        passages: list[Passage] = []
        for _, group in groupby(known, lambda vote: bisect_right(self._moves, vote.time)):
            unmoved = list(group)
            positions_m = self._positions_m(unmoved[-1].time)
            batch = Detections(positions_m, unmoved, listening, learnt, start_s, self._tuned)
            found, summary = self._fuse_detections(batch, summary)
            passages += found
        return passages, summary if known else Summary()

    def _fuse_detections(self, batch: Detections, before: Summary) -> tuple[list[Passage], Summary]:
        taken, taken_keys = batch.cast_s < 0, set(before.taken)
        for peak in np.flatnonzero(~taken & (batch.cast_s < self.reach_s)).tolist():
            taken[peak] = batch.key(peak) in taken_keys
        choice = choose_tracks(batch, taken)
        firsts_s = np.where(choice.owns, batch.cast_s[choice.tracks.peaks], np.inf).min(axis=0)
        columns = np.flatnonzero(firsts_s < self.window_s)
        taken_later = np.flatnonzero(
            np.isin(choice.owners, columns) & (batch.cast_s >= self.window_s)
        )

        passages = sorted(
            describe(batch, choice, columns), key=lambda passage: passage.vehicle.time
        )
        # Far vehicles are learnt too, so that they are tracked whole, and can be left out.
        record = site_record(batch, choice, passages, self.window_s)
        passages, carriageways = on_own_road(batch, passages, before.carriageways)
        crowded = is_crowded(batch, choice, passages, self.window_s)
        # A jam is taken to go on, so that its vehicles are marked when first published.
        if crowded or before.crowded_until_s == batch.origin_s:
            passages = [passage.marked_crowded() for passage in passages]
        return passages, Summary(
            crowded_until_s=batch.origin_s + self.window_s if crowded else None,
            taken=tuple(map(batch.key, taken_later.tolist())),
            carriageways=carriageways,
            record=record,
        )

    def _positions_m(self, time: datetime) -> dict[str, float]:
        return {node.id: node.place_at(time).position_m for node in self._nodes}


def fuse(
    site: Site,
    votes: Iterable[Vote],
    listening: ListeningTimes | None = None,
    tuned: Parameters = TUNED,
) -> list[Vehicle]:
    """The vehicles in order of time, from votes in any order."""
    found = (one for _, own, _ in fused_windows(site, votes, listening, tuned) for one in own)
    return sorted(found, key=lambda vehicle: vehicle.time)


def fused_windows(
    site: Site,
    votes: Iterable[Vote],
    listening: ListeningTimes | None = None,
    tuned: Parameters = TUNED,
) -> Iterator[tuple[int, list[Vehicle], Summary]]:
    """The start, vehicles and summary of each window that holds votes, in order."""
    fuser = Fuser(site, tuned)
    ordered = sorted(votes, key=lambda vote: vote.time)
    times_s = [vote.time.timestamp() for vote in ordered]
    history: list[tuple[int, Summary]] = []
    for start_s, _ in groupby(times_s, fuser.start_of):
        history = [row for row in history[-HISTORY_WINDOWS:] if row[0] >= start_s - HISTORY_S]
        first, last = (bisect_left(times_s, edge_s) for edge_s in fuser.vote_interval(start_s))
        passages, summary = fuser.fuse_window(
            start_s, ordered[first:last], [s for _, s in history], listening or {}
        )
        history.append((start_s, summary))
        yield start_s, [passage.vehicle for passage in passages], summary
