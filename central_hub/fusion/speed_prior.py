"""The speeds that are common in the traffic, for sites too short to score a track by its fit.

At two or three places nearly any peaks make a line. But true lines share a few speeds, while
chance ones have all speeds alike. Each peak is shared among its tracks to find the common ones.
"""

import numpy as np

from central_hub.fusion.candidates import Tracks
from central_hub.fusion.detections import SAME_PLACE_M, Detections
from roadside.arrays import Floats

BINS, BIN_S_PER_M = 101, 0.01
SMOOTHING = np.hanning(9) / 4  # sums to 1
# A speed's odds: the least, and the gain for its bin's share. Chosen on validation scenes.
LEAST_ODDS, ODDS_PER_SHARE = 0.1, 60.0
ROUNDS = 4


def speed_prior(batch: Detections, tracks: Tracks, scores: Floats) -> Floats:
    """A factor on each track's odds, which `scores` gives as logarithms."""
    prior = np.ones(len(scores))
    steps = np.count_nonzero(np.diff(batch.places_m[batch.counts > 0]) >= SAME_PLACE_M)
    if not len(scores) or steps not in (1, 2):
        return prior
    odds = tracks.moving * np.exp(np.minimum(scores, 50))
    bins = np.rint(tracks.slowness / BIN_S_PER_M + BINS // 2).clip(0, BINS - 1).astype(np.intp)
    for _ in range(ROUNDS):
        weights = odds * prior
        claims = np.bincount(tracks.peaks.ravel(), (weights[:, None] * tracks.hits).ravel())
        competition = (claims[tracks.peaks] * tracks.hits).max(axis=1)
        counts = np.bincount(bins, weights / (1 + competition), BINS)
        shares = np.convolve(counts / (counts.sum() + 1), SMOOTHING, "same")
        prior = np.where(tracks.moving, LEAST_ODDS + ODDS_PER_SHARE * shares[bins], 1)
    return prior
