"""The detections (peaks) of one window, laid out along the road as arrays.

A peak is a vote, or a shoulder in a vote's envelope. Nodes are numbered by position. Peaks are
numbered by node and then by time, with a blank before and after each node's, so that every node
has a nearest peak at every time.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from math import ceil

import numpy as np

from central_hub.fusion.calibration import LEAST_NODES_FOR_OFFSETS, Calibration
from central_hub.fusion.clutter import shoulder_odds, usual_count, vote_odds
from central_hub.fusion.levels import USUAL_WIDTH_S, Levels
from central_hub.fusion.listeners import (
    ListeningTimes,
    listening_by_second,
    passes_unheard,
    working_chance,
)
from central_hub.fusion.parameters import Parameters
from roadside.arrays import Flags, Floats, Indices
from roadside.labels import HEAVY, kind_of
from roadside.messages.vote import Vote

SAME_PLACE_M = 3.0  # nodes closer than this tell nothing of speed
SAME_PASS_S = 0.25  # one microphone tells no passes this close apart, so the second is a repeat
SD_PER_WIDTH = 0.07  # the usual ratio, in the votes that state both
NEVER_S = 1e5  # further from the votes than any track reaches
NODE_STRIDE_S = 4 * NEVER_S  # all nodes share one sorted axis, each this far after the last
_SIGNS = {"forward": 1, "backward": -1, None: 0}


class Detections:
    def __init__(
        self,
        positions_m: Mapping[str, float],
        votes: Sequence[Vote],
        listening: ListeningTimes,
        learnt: Calibration,
        origin_s: float,
        tuned: Parameters,
    ) -> None:
        """Times count from `origin_s`. The votes come in order of time."""
        self.origin_s, self.learnt, self.tuned = origin_s, learnt, tuned
        self.nodes = sorted(positions_m, key=lambda node: (positions_m[node], node))
        self.findings = [learnt.findings[node] for node in self.nodes]
        places_m = np.array([positions_m[node] for node in self.nodes])
        self.length_m = float(places_m[-1] - places_m[0])
        self.places_m: Floats = places_m - places_m[0] - self.length_m / 2
        self.rows: Indices = np.arange(len(self.nodes))[:, None]
        self.offsets_s = np.array([finding.clock_offset_s for finding in self.findings])
        self._zeros_s = NODE_STRIDE_S * np.arange(len(self.nodes)) + self.offsets_s

        by_node = _without_repeats(self.nodes, votes)
        self.votes = [vote for cast in by_node for vote in cast]
        self.counts = np.array([len(cast) for cast in by_node])
        nodes = np.arange(len(self.nodes)).repeat(self.counts)
        cast_s = np.array([vote.time.timestamp() for vote in self.votes]) - origin_s
        axis_s = NODE_STRIDE_S * nodes + cast_s.round(3)
        self._follow_nodes(listening, nodes, cast_s)
        lasted_s = max(60.0, float(np.ptp(cast_s)))
        self.vehicles_per_s = usual_count(self.counts) / lasted_s
        self.p_detect = np.array([min(f.p_detect, tuned.p_detect) for f in self.findings])
        self.lanes_db = np.array([finding.lane_db for finding in self.findings])[:, None]
        is_alone = self.working_count(cast_s).round() < 2
        odds = vote_odds(self.votes, nodes, is_alone, self.findings, lasted_s, tuned)

        self._levels = Levels(self.votes, axis_s, nodes, tuned)
        shoulders = self._levels.shoulders()
        blanks_s = np.append(self._zeros_s - NEVER_S, self._zeros_s + NEVER_S)
        axis_s = np.concatenate([axis_s, shoulders.axis_s, blanks_s])
        order = axis_s.argsort(kind="stable")

        def column(of_votes: Floats | Indices, of_shoulders: Floats | Indices | float) -> Floats:
            filled = np.ones(len(order))
            filled[: len(of_votes)] = of_votes
            filled[len(of_votes) : -len(blanks_s)] = of_shoulders
            return filled[order]

        self._axis_s = axis_s[order]
        self.node_of: Indices = np.rint(self._axis_s / NODE_STRIDE_S).astype(np.intp)
        # By the node's clock, and then corrected.
        self.cast_s: Floats = (self._axis_s - NODE_STRIDE_S * self.node_of).round(3)
        self.times_s: Floats = self.cast_s - self.offsets_s[self.node_of]
        self.is_vote: Flags = order < len(self.votes)
        self.is_peak: Flags = order < len(order) - len(blanks_s)
        self._carriers = column(np.arange(len(self.votes)), shoulders.carriers).astype(np.intp)
        self._carriers *= self.is_peak
        self.levels_db = column(self._levels.peaks_db, np.nan)
        self.is_heavy: Flags = (
            column(np.array([kind_of(v.label) == HEAVY for v in self.votes]), 0) > 0
        )
        self.widths_s = column(np.array([v.width_s or USUAL_WIDTH_S for v in self.votes]), 0)
        stated_sds_s = np.array([_time_sd_s(vote) for vote in self.votes])
        self._own_variances = column(stated_sds_s, tuned.shoulder_jitter_s) ** 2
        self.variances = self.variances_at(learnt.jitter_scale)
        self.odds = np.log(column(odds, shoulder_odds(self._levels, shoulders, tuned)))
        # What a microphone pair measured: 1 for forward, and the speed with its deviation.
        pairs = [(_SIGNS[v.direction], v.speed_kmh, v.speed_sd_kmh) for v in self.votes]
        signs, speeds_kmh, speed_sds_kmh = np.array(pairs, float).T
        self.signs = column(signs, 0) * self.is_peak
        self.speeds_kmh = column(speeds_kmh, np.nan)
        self.speed_sds_kmh = column(speed_sds_kmh, np.nan)

    @property
    def clocks_are_checked(self) -> bool:
        return bool(np.count_nonzero(self.counts) >= LEAST_NODES_FOR_OFFSETS)

    def variances_at(self, jitter_scale: float) -> Floats:
        """Of each peak's time, on a site with that multiple of the usual timing noise."""
        return self._own_variances + (jitter_scale * self.tuned.jitter_s) ** 2

    def with_slow_passes(self) -> "Detections":
        """With wide passes timed as those of a crawling vehicle, any part of which may be loudest.

        That is anywhere within the width beyond the usual one.
        """
        slowed = copy(self)
        beyond_s = np.maximum(self.widths_s - np.median(self.widths_s[self.is_vote]), 0)
        slowed.variances = self.variances + beyond_s**2 / 12
        return slowed

    def index(self, among: Flags) -> "PeakIndex":
        return PeakIndex(self._axis_s, self._zeros_s, among | ~self.is_peak, self.signs)

    def votes_of(self, peaks: Indices) -> list[Vote]:
        """For a shoulder, the vote whose envelope shows it."""
        return [self.votes[at] for at in self._carriers[peaks].tolist()]

    def level_at(self, times_s: Floats) -> Floats:
        """The times have a row for each node."""
        return self._levels.at(self._zeros_s[:, None] + times_s)

    def working_at(self, times_s: Floats) -> Floats:
        """The chance that each node worked at its row of times."""
        return self._working[self.rows, self._second(times_s + self.offsets_s[:, None])]

    def working_count(self, times_s: Floats) -> Floats:
        return self.working_at(times_s[None]).sum(axis=0)

    def unheard_before(self, time_s: float) -> Indices:
        """`passes_unheard` for each node, if the votes ended at that time."""
        end = max(ceil(time_s - self._first_s), 1)
        return passes_unheard(self._cast[:, :end], self._witnesses[:, :end], self._before)[:, -1]

    def key(self, peak: int) -> str:
        """Names a peak alike in every window."""
        name = f"{self.nodes[self.node_of[peak]]}@{self.origin_s + self.cast_s[peak]:.2f}"
        return name + "b" if self.signs[peak] < 0 else name

    def _second(self, cast_s: Floats) -> Indices:
        return (cast_s - self._first_s).clip(0, self._cast.shape[1] - 1).astype(np.intp)

    def _follow_nodes(self, listening: ListeningTimes, nodes: Indices, cast_s: Floats) -> None:
        self._first_s = min(float(np.floor(cast_s.min())), 0)
        self._cast = np.zeros((len(self.nodes), int(cast_s.max() - self._first_s) + 2), np.intp)
        np.add.at(self._cast, (nodes, self._second(cast_s)), 1)
        start_s = self.origin_s + self._first_s
        listens = listening_by_second(self.nodes, listening, start_s, self._cast)
        self._before = [finding.unheard for finding in self.findings]
        was_deaf = np.greater(self._before, self.tuned.deaf_passes) & (self.counts == 0)
        self._witnesses = listens & ~was_deaf[:, None]
        unheard = passes_unheard(self._cast, self._witnesses, self._before)
        self._working = working_chance(listens, unheard, self.tuned.deaf_passes)


class PeakIndex:
    """Finds some of the peaks by node and time."""

    def __init__(self, axis_s: Floats, zeros_s: Floats, kept: Flags, signs: Floats) -> None:
        self.peaks: Indices = np.flatnonzero(kept)
        self._axis_s, self._zeros_s = axis_s[kept], zeros_s
        self._borders_s = (self._axis_s[1:] + self._axis_s[:-1]) / 2
        # A pair casts two votes for vehicles that meet. A track takes the one of its direction.
        self._for_way = np.tile(self.peaks, (2, 1))
        signs = signs[kept]
        meeting = np.flatnonzero((signs[1:] * signs[:-1] < 0) & (np.diff(self._axis_s) < 1))
        for one, other in (meeting, meeting + 1), (meeting + 1, meeting):
            self._for_way[(signs[other] > 0).astype(np.intp), one] = self.peaks[other]

    def nearest(self, nodes: Indices | int, times_s: Floats, slowness: Floats) -> Indices:
        at = self._borders_s.searchsorted(self._zeros_s[nodes] + times_s)
        return self._for_way.take(at + (slowness > 0) * len(self.peaks))

    def next_after(self, nodes: Indices, times_s: Floats) -> Indices:
        """As places in `peaks`."""
        return self._axis_s.searchsorted(self._zeros_s[nodes] + times_s)


def _time_sd_s(vote: Vote) -> float:
    return vote.time_sd_s or SD_PER_WIDTH * (vote.width_s or USUAL_WIDTH_S)


def _without_repeats(nodes: Sequence[str], votes: Sequence[Vote]) -> list[list[Vote]]:
    by_node: dict[str, list[Vote]] = {node: [] for node in nodes}
    last_s: dict[tuple[str, bool], float] = {}
    for vote in votes:
        source, time_s = (vote.node, vote.direction == "backward"), vote.time.timestamp()
        if time_s - last_s.get(source, -np.inf) >= SAME_PASS_S:
            by_node[vote.node].append(vote)
            last_s[source] = time_s
    return list(by_node.values())
