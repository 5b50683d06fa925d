"""Data association: the chance of each track, over all consistent sets of tracks.

A peak is clutter, or one track owns it. Other tracks may pass through it as well, since a node
hears close vehicles as one.

The chances come from belief propagation between tracks and peaks. Williams and Lau (2014) give
the method for detections that cannot merge.
"""

import numpy as np

from central_hub.fusion.likelihood import Scores
from central_hub.fusion.motion import Tracks
from central_hub.fusion.odds import chance_of
from roadside.arrays import Floats

SWEEPS = 8  # three times as many change nothing


def track_odds(tracks: Tracks, scores: Scores) -> Floats:
    """As logarithms. Nodes take turns, since updating all of them at once oscillates."""
    edges, best, beliefs = [], scores.best, scores.base.copy()
    for peaks, hits, gains in zip(tracks.peaks, tracks.hits, scores.gains, strict=True):
        if len(columns := np.flatnonzero(hits)):
            own = peaks[columns] - peaks[columns].min()
            # At first a peak leans to its best track. An even start can end in pieces of tracks.
            tops = np.full(own.max() + 1, -np.inf)
            np.maximum.at(tops, own, best[columns])
            messages = np.logaddexp(gains[columns] + best[columns] - tops[own], 0)
            beliefs[columns] += messages
            edges.append((columns, own, np.exp(gains[columns]), messages))
    for _ in range(SWEEPS):
        for columns, own, gains, messages in edges:
            without = beliefs[columns] - messages
            claims = gains * chance_of(without)
            rivals = np.maximum(np.bincount(own, claims)[own] - claims, 0)
            messages[:] = np.log1p(gains / (1 + rivals))
            beliefs[columns] = without + messages
    return beliefs
