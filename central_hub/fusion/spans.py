"""Fusion in fixed spans of event time, so that the order of delivery cannot matter.

A vehicle belongs to the span of its earliest vote. A span's vehicles are a function of

- the votes of the span, and of its `reach_s` into the next;
- the summaries of the spans before it: which votes they took, and what they saw of each node.

A replay fuses each span once, in order. The hub fuses one again whenever any of that changes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from math import ceil
from typing import Literal

import numpy as np
from pydantic import BaseModel

from central_hub.fusion.calibration import Finding, Record, calibrate
from central_hub.fusion.candidates import SLOWEST_S_PER_M
from central_hub.fusion.passages import Passage, describe, take_records
from central_hub.fusion.road import Road
from central_hub.fusion.selection import choose_tracks
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

SHORTEST_SPAN_S = 120  # some fifteen vehicles to learn from, and milliseconds to fuse again
REMEMBERED_SPANS = 15  # of those that hold votes: half an hour, or longer on a quiet road
REMEMBERED_S = 6 * 3600
LOOK_BACK_S = 3.0  # a peak just before a span can hide a pass in it


class Summary(BaseModel):
    """What a span hands to those after it."""

    version: Literal[1] = 1
    taken: tuple[str, ...] = ()  # votes near or past its end that are spoken for
    records: dict[str, Record] = {}


class Fuser:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._node_ids = {node.id for node in site.nodes}
        self._moves = sorted({place.until for node in site.nodes for place in node.formerly})
        places_m = [node.position_m for node in site.nodes]
        places_m += [place.position_m for node in site.nodes for place in node.formerly]
        self.reach_s = (max(places_m) - min(places_m)) * SLOWEST_S_PER_M + LOOK_BACK_S
        self.span_s = SHORTEST_SPAN_S * ceil(self.reach_s / SHORTEST_SPAN_S)

    def start_of(self, epoch_s: float) -> int:
        return int(epoch_s // self.span_s) * self.span_s

    def window(self, start_s: int) -> tuple[float, float]:
        """The times of the votes that the span reads, the second excluded."""
        return start_s - LOOK_BACK_S, start_s + self.span_s + self.reach_s

    def findings(self, start_s: int, history: Sequence[Summary]) -> dict[str, Finding]:
        records = [summary.records for summary in history]
        return calibrate(self._positions_m(utc(start_s)), records, self.span_s)

    def fuse_span(
        self, start_s: int, votes: Iterable[Vote], history: Sequence[Summary]
    ) -> tuple[list[Passage], Summary]:
        """`votes` fill the span's window. `history` holds the remembered spans, oldest first."""
        findings = self.findings(start_s, history)
        spoken_for = set(history[-1].taken if history else ())
        known = sorted(
            (vote for vote in votes if vote.node in self._node_ids),
            key=lambda vote: (vote.time, vote.id),
        )
        passages: list[Passage] = []
        records: dict[str, Record] = {}
        handed_on: list[str] = []
        for _, group in groupby(known, lambda vote: bisect_right(self._moves, vote.time)):
            unmoved = list(group)
            road = Road(self._positions_m(unmoved[-1].time), unmoved, findings, start_s)
            taken = road.cast_s < 0
            for peak in np.flatnonzero(~taken & (road.cast_s < self.reach_s)).tolist():
                taken[peak] = road.key(peak) in spoken_for
            choice = choose_tracks(road, taken)
            peaks = choice.tracks.peaks
            ours = np.where(choice.owns, road.cast_s[peaks], np.inf).min(axis=1) < self.span_s
            found = describe(road, choice, ours)
            passages += found
            owned = peaks[ours][choice.owns[ours]]
            handed_on += map(road.key, owned[road.cast_s[owned] >= self.span_s].tolist())
            taken[peaks[choice.tracks.hits]] = True
            strays = road.is_vote & ~taken & (road.cast_s < self.span_s)
            records = take_records(road, choice, ours, found, strays)
        passages.sort(key=lambda passage: passage.vehicle.time)
        return passages, Summary(taken=tuple(sorted(handed_on)), records=records)

    def _positions_m(self, time: datetime) -> dict[str, float]:
        return {node.id: node.place_at(time).position_m for node in self._site.nodes}


def fuse(site: Site, votes: Iterable[Vote]) -> list[Vehicle]:
    """The vehicles in order of time, from votes in any order."""
    fuser = Fuser(site)
    ordered = sorted(votes, key=lambda vote: vote.time)
    times_s = [vote.time.timestamp() for vote in ordered]
    vehicles: list[Vehicle] = []
    history: list[tuple[int, Summary]] = []
    for start_s, _ in groupby(times_s, fuser.start_of):
        history = [row for row in history[-REMEMBERED_SPANS:] if row[0] >= start_s - REMEMBERED_S]
        first, last = (bisect_left(times_s, edge_s) for edge_s in fuser.window(start_s))
        passages, summary = fuser.fuse_span(start_s, ordered[first:last], [s for _, s in history])
        history.append((start_s, summary))
        vehicles += [passage.vehicle for passage in passages]
    return sorted(vehicles, key=lambda vehicle: vehicle.time)
