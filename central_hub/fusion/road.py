"""The votes of some minutes, laid out along the road as arrays.

Nodes are numbered by position. Votes are numbered by node and then by time, with a blank before
and after each node's, so that every node has a nearest vote at every time.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from central_hub.fusion.calibration import Finding
from roadside.messages.vote import Vote

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

SAME_PLACE_M = 3.0  # nodes closer than this tell nothing of speed
SAME_PASS_S = 0.25  # no node tells two passes this close apart, so the second is a repeat
NEVER_S = 1e5  # further from the votes than any track reaches
USUAL_WIDTH_S = 1.5
# How well a peak is timed: a part for any peak, and a share of its width.
JITTER_S, JITTER_WIDTHS = 0.10, 0.05
STRAYS_PER_S = 0.02  # votes for no vehicle at a sound node


class Road:
    def __init__(
        self,
        positions_m: Mapping[str, float],
        votes: Sequence[Vote],
        findings: Mapping[str, Finding],
        origin_s: float,
    ) -> None:
        """Times count from `origin_s`. The votes come in order of time."""
        self.nodes = sorted(positions_m, key=lambda node: (positions_m[node], node))
        places_m = np.array([positions_m[node] for node in self.nodes])
        self.length_m = float(places_m[-1] - places_m[0])
        self.places_m: Floats = places_m - places_m[0] - self.length_m / 2
        self.offsets_s = np.array([findings[node].clock_offset_s for node in self.nodes])

        cast: dict[str, list[tuple[float, Vote | None]]] = {
            node: [(-NEVER_S, None)] for node in self.nodes
        }
        for vote in votes:
            time_s = vote.time.timestamp() - origin_s
            if time_s - cast[vote.node][-1][0] >= SAME_PASS_S:
                cast[vote.node].append((time_s, vote))
        rows = [row for node in self.nodes for row in (*cast[node], (NEVER_S, None))]
        self.counts = np.array([len(cast[node]) - 1 for node in self.nodes])
        self.votes = [vote for _, vote in rows]
        self.is_vote: Flags = np.array([vote is not None for vote in self.votes])
        self.node_of: Indices = np.repeat(np.arange(len(self.nodes)), self.counts + 2)
        self.times_s: Floats = np.array([row[0] for row in rows]) - self.offsets_s[self.node_of]
        self.widths_s: Floats = np.array(
            [(vote and vote.width_s) or USUAL_WIDTH_S for vote in self.votes]
        )
        self.variances: Floats = JITTER_S**2 + (JITTER_WIDTHS * self.widths_s) ** 2
        self._keys = self._key(self.node_of, self.times_s)
        self._borders = (self._keys[1:] + self._keys[:-1]) / 2

        # A node that is silent or chatters beside its neighbours counts for little at once,
        # before anything has been learnt of it.
        usual = np.median(self.counts[self.counts > 0])
        learnt = np.array([findings[node].hearing for node in self.nodes])
        self.hearing: Floats = np.minimum(learnt, (self.counts + 2) / (usual + 2))
        lasted_s = max(60.0, (votes[-1].time - votes[0].time).total_seconds())
        excess = np.maximum(0, self.counts - 1.25 * usual) / lasted_s
        strays = np.array([findings[node].strays_per_s for node in self.nodes])
        self.strays_per_s: Floats = STRAYS_PER_S + np.maximum(excess, strays)

    def nearest(self, nodes: Indices | int, times_s: Floats) -> Indices:
        return self._borders.searchsorted(self._key(nodes, times_s))

    def next_after(self, nodes: Indices, times_s: Floats) -> Indices:
        return self._keys.searchsorted(self._key(nodes, times_s))

    @staticmethod
    def _key(nodes: Indices | int, times_s: Floats) -> Floats:
        return 4 * NEVER_S * nodes + times_s
