"""Data association: the chance of each track, over all consistent sets of tracks.

A peak is clutter, or one track owns it. Other tracks may pass through it as well, since a node
hears close vehicles as one. That is usual for vehicles that meet, and rare within one direction.

The chances come from belief propagation between tracks and peaks. Williams and Lau (2014) give
the method for detections that cannot merge.
"""

import numpy as np

from central_hub.fusion.likelihood import Scores
from central_hub.fusion.motion import Tracks
from roadside.arrays import Floats, Indices

SWEEPS = 8  # three times as many change nothing
_SURE = 25.0  # log odds; beyond it, one minus a chance is lost in rounding
_LEAST_LOG = -300.0  # keeps a product of many chances above zero


def track_odds(tracks: Tracks, scores: Scores, same_way_share: float) -> Floats:
    """As logarithms. Nodes take turns, since updating all of them at once oscillates."""
    edges, best, beliefs = [], scores.best, scores.base.copy()
    for slots, hits, gains in zip(slots_of(tracks), tracks.hits, scores.gains, strict=True):
        if len(columns := np.flatnonzero(hits)):
            own = slots[columns] - (slots[columns].min() & ~1)
            # At first a peak leans to its best track. An even start can end in pieces of tracks.
            tops = np.full(own.max() + 1, -np.inf)
            np.maximum.at(tops, own, best[columns])
            messages = np.logaddexp(gains[columns] + best[columns] - tops[own], 0)
            beliefs[columns] += messages
            edges.append((columns, own, np.exp(gains[columns]) + 1 - same_way_share, messages))
    for _ in range(SWEEPS):
        for columns, slots, gains, messages in edges:
            without = beliefs[columns] - messages
            messages[:] = _messages(without, slots, gains, same_way_share)
            beliefs[columns] = without + messages
    return beliefs


def slots_of(tracks: Tracks) -> Indices:
    """Each peak has a slot for each direction."""
    return 2 * tracks.peaks + (tracks.slowness > 0)


def _messages(beliefs: Floats, slots: Indices, gains: Floats, same_way_share: float) -> Floats:
    """What each track's peak at one node adds to its log odds, given the other tracks there."""
    size, opposite = (slots.max() | 1) + 1, slots ^ 1
    odds = np.exp(np.minimum(beliefs, _SURE))
    passes = 1 + same_way_share * odds
    # The chance that a track leaves the slot to an owner, and its odds as that owner.
    leaves, owns = passes / (1 + odds), odds * gains / passes
    all_leave = np.exp(np.maximum(np.bincount(slots, np.log(leaves), size), _LEAST_LOG))
    any_owns = np.bincount(slots, owns, size)
    rivals = all_leave[opposite] + np.maximum(any_owns[slots] - owns, 0)
    oncoming = (all_leave * any_owns)[opposite] * leaves / all_leave[slots]
    return np.log((gains + same_way_share * rivals + oncoming) / (rivals + oncoming))
