"""The detections (peaks) of one window, laid out along the road as arrays.

A peak is a vote, or a shoulder in a vote's envelope. Nodes are numbered by position. Peaks are
numbered by node and then by time, with a blank before and after each node's, so that every node
has a nearest peak at every time.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from central_hub.fusion.calibration import Finding
from central_hub.fusion.levels import Levels, Shoulders
from roadside.arrays import Flags, Floats, Indices
from roadside.messages.vote import Vote

SAME_PLACE_M = 3.0  # nodes closer than this tell nothing of speed
SAME_PASS_S = 0.25  # no node tells two passes this close apart, so the second is a repeat
NEVER_S = 1e5  # further from the votes than any track reaches
NODE_STRIDE_S = 4 * NEVER_S  # all nodes share one sorted axis, each this far after the last
USUAL_WIDTH_S = 1.5

# Searched for together on validation scenes, as docs/fusion.md describes.
JITTER_S, JITTER_WIDTHS = 0.08, 0.05  # how well a vote is timed: any, plus a share of its width
CLUTTER_PER_S = 0.025  # a healthy node's votes for no vehicle
SHOULDER_JITTER_S = 0.23
SHOULDER_APART_S = 0.75  # nearer to a vote, it is that vote
# The log odds of a shoulder being a pass: at a bulge of 0.5 dB, and how they change.
SHOULDER_ODDS, ODDS_PER_LOG_BULGE = 2.5, 0.35
QUIET_DB, ODDS_PER_DB_UNDER_QUIET = -6.0, -0.15
ODDS_PER_DB_PER_S = -0.27  # on a steep flank
ODDS_PER_LOG_SHOULDERS_PER_VOTE = -0.7  # ragged sound has shoulders everywhere


class Detections:
    def __init__(
        self,
        positions_m: Mapping[str, float],
        votes: Sequence[Vote],
        findings: Mapping[str, Finding],
        origin_s: float,
    ) -> None:
        """Times count from `origin_s`. The votes come in order of time."""
        self.origin_s = origin_s
        self.nodes = sorted(positions_m, key=lambda node: (positions_m[node], node))
        self.findings = [findings[node] for node in self.nodes]
        places_m = np.array([positions_m[node] for node in self.nodes])
        self.length_m = float(places_m[-1] - places_m[0])
        self.places_m: Floats = places_m - places_m[0] - self.length_m / 2
        self.offsets_s = np.array([finding.clock_offset_s for finding in self.findings])
        self._zeros_s = NODE_STRIDE_S * np.arange(len(self.nodes)) + self.offsets_s

        by_node = _without_repeats(self.nodes, votes)
        self.votes = [vote for cast in by_node for vote in cast]
        self.counts = np.array([len(cast) for cast in by_node])
        lasted_s = max(60.0, (votes[-1].time - votes[0].time).total_seconds())
        self.p_detect, clutter_per_s = self._weigh_nodes(lasted_s)
        nodes = np.arange(len(self.nodes)).repeat(self.counts)
        cast_s = np.array([vote.time.timestamp() for vote in self.votes]) - origin_s
        axis_s = NODE_STRIDE_S * nodes + cast_s.round(3)
        widths_s = np.array([vote.width_s or USUAL_WIDTH_S for vote in self.votes])
        self._levels = Levels(self.votes, axis_s, nodes)
        shoulders = self._levels.shoulders(SHOULDER_APART_S if len(self.nodes) > 1 else np.inf)
        blanks_s = np.append(self._zeros_s - NEVER_S, self._zeros_s + NEVER_S)
        axis_s = np.concatenate([axis_s, shoulders.axis_s, blanks_s])
        order = axis_s.argsort()

        def column(of_votes: Floats | Indices, of_shoulders: Floats | Indices | float) -> Floats:
            filled = np.ones(len(order))
            filled[: len(of_votes)] = of_votes
            filled[len(of_votes) : -len(blanks_s)] = of_shoulders
            return filled[order]

        self._axis_s = axis_s[order]
        self._borders_s = (self._axis_s[1:] + self._axis_s[:-1]) / 2
        self.node_of: Indices = np.rint(self._axis_s / NODE_STRIDE_S).astype(np.intp)
        # By the node's clock, and then corrected.
        self.cast_s: Floats = (self._axis_s - NODE_STRIDE_S * self.node_of).round(3)
        self.times_s: Floats = self.cast_s - self.offsets_s[self.node_of]
        self.is_vote: Flags = order < len(self.votes)
        self.is_peak: Flags = order < len(order) - len(blanks_s)
        self._carriers = column(np.arange(len(self.votes)), shoulders.carriers).astype(np.intp)
        self.variances = column(JITTER_S**2 + (JITTER_WIDTHS * widths_s) ** 2, SHOULDER_JITTER_S**2)
        # The log odds, in each second of its timing, that a vehicle made the peak.
        self.odds = column(-np.log(clutter_per_s[nodes]), _odds_of(shoulders, len(self.votes)))

    def nearest(self, nodes: Indices | int, times_s: Floats) -> Indices:
        return self._borders_s.searchsorted(self._zeros_s[nodes] + times_s)

    def nearest_votes_s(self, times_s: Floats) -> Floats:
        """The time of each node's nearest vote, with a column for each node."""
        kept = np.flatnonzero(self.is_vote | ~self.is_peak)
        borders_s = (self._axis_s[kept[1:]] + self._axis_s[kept[:-1]]) / 2
        return self.times_s[kept[borders_s.searchsorted(self._zeros_s + times_s)]]

    def votes_of(self, peaks: Indices) -> list[Vote]:
        """For a shoulder, the vote whose envelope shows it."""
        return [self.votes[at] for at in self._carriers[peaks].tolist()]

    def next_after(self, nodes: Indices, times_s: Floats) -> Indices:
        return self._axis_s.searchsorted(self._zeros_s[nodes] + times_s)

    def level_at(self, times_s: Floats) -> tuple[Floats, Floats]:
        """`Levels.at`, with a column for each node."""
        return self._levels.at(self._zeros_s + times_s)

    def key(self, peak: int) -> str:
        """Names a peak alike in every window."""
        return f"{self.nodes[self.node_of[peak]]}@{self.origin_s + self.cast_s[peak]:.2f}"

    def _weigh_nodes(self, lasted_s: float) -> tuple[Floats, Floats]:
        """A node that is silent or votes too often counts for little at once,
        before anything has been learnt of it."""
        usual = np.median(self.counts[self.counts > 0])
        p_detect = np.array([finding.p_detect for finding in self.findings])
        clutter_per_s = np.array([finding.clutter_per_s for finding in self.findings])
        excess_per_s = (self.counts - 1.5 * usual) / lasted_s
        return (
            np.minimum(p_detect, (self.counts + 2) / (usual + 2)),
            CLUTTER_PER_S + np.maximum(excess_per_s, clutter_per_s),
        )


def _without_repeats(nodes: Sequence[str], votes: Sequence[Vote]) -> list[list[Vote]]:
    by_node: dict[str, list[Vote]] = {node: [] for node in nodes}
    for vote in votes:
        cast = by_node[vote.node]
        if not cast or (vote.time - cast[-1].time).total_seconds() >= SAME_PASS_S:
            cast.append(vote)
    return list(by_node.values())


def _odds_of(shoulders: Shoulders, vote_count: int) -> Floats:
    per_vote = (len(shoulders.axis_s) + 10) / (vote_count + 10)  # near 1 while there are few
    return (
        SHOULDER_ODDS
        + ODDS_PER_LOG_BULGE * np.log(np.minimum(shoulders.bulges_db, 1) / 0.5)
        + ODDS_PER_DB_UNDER_QUIET * np.maximum(QUIET_DB - shoulders.levels_db, 0)
        + ODDS_PER_DB_PER_S * shoulders.slopes_db_per_s
        + ODDS_PER_LOG_SHOULDERS_PER_VOTE * np.log(per_vote)
    )
