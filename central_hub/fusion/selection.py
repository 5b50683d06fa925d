"""Which candidate tracks are vehicles.

A track's score is the log odds that a vehicle made its votes, not chance. Each node adds:

| At the time the track passes, the node has | It adds                                   |
|--------------------------------------------|-------------------------------------------|
| a vote that no better track has taken      | much, the more the closer                 |
| a vote close by, which would hide the pass | next to nothing: one peak, two vehicles   |
| no vote                                    | less than nothing, unless it is deaf      |

The best track takes its votes, the others are scored again, and so on while any is above zero.
"""

from dataclasses import dataclass

import numpy as np

from central_hub.fusion.candidates import JITTER_TAIL, Tracks, find_candidates
from central_hub.fusion.road import Flags, Floats, Road

VEHICLES_PER_S = 0.05  # the prior: what a track must earn back from its votes
HIDDEN_S = 1.5  # a node merges peaks that are closer than about this
HIDDEN_COST = 0.4


@dataclass(frozen=True)
class Choice:
    tracks: Tracks
    owns: Flags  # the hits whose votes no better track had taken
    hidden: Floats  # the chance that another peak would have hidden the pass


def choose_tracks(road: Road, taken: Flags) -> Choice:
    """`taken` marks the votes that earlier vehicles own."""
    least_hits = _least_hits(road)
    tracks = find_candidates(road, least_hits)
    gains, otherwise, hidden = _evidence(road, tracks)
    free = tracks.hits & ~taken[tracks.votes]
    base = otherwise.sum(axis=1) - tracks.cost + np.log(VEHICLES_PER_S * np.sqrt(2 * np.pi))
    rows = np.arange(len(base))
    votes, taken = tracks.votes, taken.copy()
    chosen, owns = [], []
    while True:
        scores = base + (gains * free).sum(axis=1)
        viable = np.flatnonzero((scores > 0) & (free.sum(axis=1) >= least_hits))
        if not len(viable):
            break
        best = viable[scores[viable].argmax()]
        chosen.append(rows[best])
        owns.append(free[best])
        taken[votes[best][free[best]]] = True
        rows, base, gains, votes = rows[viable], base[viable], gains[viable], votes[viable]
        free = free[viable] & ~taken[votes]
    picks = np.array(chosen, np.intp)
    return Choice(
        tracks[picks], np.array(owns, np.bool_).reshape(-1, len(road.nodes)), hidden[picks]
    )


def _least_hits(road: Road) -> int:
    """One node cannot show that a sound travelled, and among many, two agree by chance."""
    if len(road.nodes) <= 2:
        return 1
    return 2 if np.count_nonzero(road.hearing > 0.4) <= 4 else 3


def _evidence(road: Road, tracks: Tracks) -> tuple[Floats, Floats, Floats]:
    """For each node: what a free vote adds, what it counts without one, and `Choice.hidden`."""
    errors_s = np.abs(road.times_s[tracks.votes] - tracks.times_s)
    variances = road.variances[tracks.votes]
    reach_s = np.maximum(HIDDEN_S, 0.75 * road.widths_s[tracks.votes])
    hidden = 1 / (1 + (errors_s / reach_s) ** 6)
    otherwise = np.log(1 - road.hearing * (1 - np.exp(-HIDDEN_COST) * hidden))
    heard = np.log(road.hearing / road.strays_per_s / np.sqrt(2 * np.pi * variances))
    heard -= (JITTER_TAIL + 1) / 2 * np.log1p(errors_s**2 / variances / JITTER_TAIL)
    return np.maximum(heard - otherwise, 0), otherwise, hidden
