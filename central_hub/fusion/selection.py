"""Which candidate tracks are vehicles.

A track's score is the log odds that a vehicle made its peaks, not chance. Each node adds:

| When the track passes it, the node has   | It adds                                 |
|------------------------------------------|-----------------------------------------|
| a vote that no better track has taken    | much, the more the closer               |
| such a shoulder                          | some                                    |
| a level high enough to hide the pass     | next to nothing: one peak, two vehicles |
| none of these                            | less than nothing, unless it is deaf    |

The best track takes its peaks, the others are scored again, and so on while any is above zero.
Each choice also makes tracks of like speed and direction likelier, since drivers follow others.
"""

from dataclasses import dataclass

import numpy as np

from central_hub.fusion import candidates
from central_hub.fusion.candidates import Tracks, find_candidates
from central_hub.fusion.levels import Flags, Floats
from central_hub.fusion.road import Road

LONE_ODDS = -2.1
HIDING_DB = -7.3
HIDING_SOFTNESS_DB = 2.3
HIDING_PER_BULGE = 1.0
HIDDEN_SHARE = 0.77
SHADOW_S = 1.2
SHADOW_M = 8.5
STREAM_WEIGHT, STREAM_S, STREAM_SPREAD = 0.5, 30.0, 0.25
PLATOON_WEIGHT, PLATOON_S, PLATOON_SPREAD = 2.0, 4.0, 0.07
HOPELESS = -4.0
SHARED_ODDS = 0.5


@dataclass(frozen=True)
class Choice:
    tracks: Tracks
    owns: Flags  # the hits whose peaks no better track had taken
    hidden: Floats  # the chance that other sound would have hidden the pass


def choose_tracks(road: Road, taken: Flags) -> Choice:
    """`taken` marks the peaks that earlier vehicles own."""
    least_hits = _least_hits(road)
    tracks = find_candidates(road, least_hits)
    gains, otherwise, hidden = _evidence(road, tracks)
    base = (
        otherwise.sum(axis=1)
        - tracks.cost
        + LONE_ODDS
        + SHARED_ODDS * (tracks.hits & road.is_vote[tracks.peaks]).sum(axis=1)
    )
    gains = gains - SHARED_ODDS * road.is_vote[tracks.peaks]
    shoulders = np.flatnonzero(~road.is_vote)
    shoulder_nodes, shoulders_s = road.node_of[shoulders], road.times_s[shoulders]
    rows, company, taken = np.arange(len(base)), np.ones(len(base)), taken.copy()
    worth = np.where(road.is_vote, 1, 0.75)
    chosen, owns = [], []
    while len(rows):
        free = tracks.hits[rows] & ~taken[tracks.peaks[rows]]
        scores = base[rows] + (gains[rows] * free).sum(axis=1) + np.log(company)
        scores[(free * worth[tracks.peaks[rows]]).sum(axis=1) < least_hits] = -np.inf
        top = scores.argmax()
        if scores[top] <= 0:
            break
        best = rows[top]
        chosen.append(best)
        owns.append(free[top])
        taken[tracks.peaks[best][free[top]]] = True
        taken[
            shoulders[
                np.abs(shoulders_s - tracks.times_s[best][shoulder_nodes])
                < max(SHADOW_S, SHADOW_M * abs(tracks.slowness[best]))
            ]
        ] = True
        rows, company = rows[scores > HOPELESS], company[scores > HOPELESS]
        company += _likeness(
            tracks.middle_s[rows] - tracks.middle_s[best],
            tracks.slowness[rows],
            tracks.slowness[best],
        )
    picks = np.array(chosen, np.intp)
    owned = np.array(owns, np.bool_).reshape(-1, len(road.nodes))
    return Choice(tracks[picks], owned, hidden[picks])


def _likeness(apart_s: Floats, slowness: Floats, other: float) -> Floats:
    unlike = ((slowness - other) / (abs(other) + 1e-3)) ** 2
    apart = apart_s**2
    stream = np.exp(unlike * (-0.5 / STREAM_SPREAD**2) - apart * (0.5 / STREAM_S**2))
    platoon = np.exp(unlike * (-0.5 / PLATOON_SPREAD**2) - apart * (0.5 / PLATOON_S**2))
    return STREAM_WEIGHT * stream + PLATOON_WEIGHT * platoon


def _least_hits(road: Road) -> int:
    """One node cannot show that a sound travelled, and among many, two agree by chance."""
    if len(road.nodes) <= 2:
        return 1
    return 2 if np.count_nonzero(road.hearing > 0.4) <= 5 else 3


def _evidence(road: Road, tracks: Tracks) -> tuple[Floats, Floats, Floats]:
    """For each node: what a free peak adds, what it counts without one, and `Choice.hidden`."""
    level_db, bulge_db = road.level_at(tracks.times_s)
    cover = (level_db - HIDING_DB) / HIDING_SOFTNESS_DB + HIDING_PER_BULGE * np.minimum(bulge_db, 0)
    hidden = (1 + np.tanh(cover / 2)) / 2
    otherwise = np.log(1 - road.hearing * (1 - HIDDEN_SHARE * hidden))
    variances = tracks.variances
    errors = (road.times_s[tracks.peaks] - tracks.times_s) ** 2 / variances
    heard = road.odds[tracks.peaks] + np.log(road.hearing / np.sqrt(2 * np.pi * variances))
    heard -= (candidates.JITTER_TAIL + 1) / 2 * np.log1p(errors / candidates.JITTER_TAIL)
    # A shoulder is only there at all because the pass was hidden.
    heard += np.where(road.is_vote[tracks.peaks], 0, otherwise)
    return np.maximum(heard - otherwise, 0), otherwise, hidden
