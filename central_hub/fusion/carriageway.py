"""Tells the site's own vehicles from those on a carriageway further off.

A pass stays within 3 dB of its peak while the vehicle covers twice its distance from the node, so
width and speed give that distance. A far vehicle is also fainter. One vehicle must
show both clearly. Where many are far, they form a cluster of their own, and each vehicle belongs
to the cluster that it fits better.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from central_hub.fusion.odds import chance_of
from central_hub.fusion.parameters import Parameters
from roadside.arrays import Flags, Floats
from roadside.messages.vote import Vote

LEAST_NEAR, LEAST_FAR = 3, 6  # vehicles, for a reference and for a cluster
MOST_NEAR, MOST_RECENT = 30, 90  # that are remembered
DB_PER_LOG_SPEED = 13.0  # rolling noise grows by 30 dB for ten times the speed
LEAST_APART_SDS = 3.0  # the two halves of one Gaussian lie 2.65 apart
EM_STEPS = 6
OUTLIER_SHARE = 0.03  # at each end of a feature; a false track can have any speed
# The columns of a vehicle's features. Their least deviations keep a few vehicles from a sure fit.
_SPEED, _DISTANCE, _SOUND = range(3)
_LEAST_SDS = np.array([0.08, 0.1, 1.0, 1.0])


class Signature(NamedTuple):
    speed_kmh: float
    distance_m: float
    level_db: float
    ground_db: float | None


class Carriageways(NamedTuple):
    """The latest vehicles. Older near ones are kept too, for when only the far road is busy."""

    recent: tuple[Signature, ...] = ()
    earlier_near: tuple[Signature, ...] = ()


def signature_of(votes: Sequence[Vote], speed_kmh: float | None) -> Signature | None:
    sounds = [(vote.width_s, vote.level_db) for vote in votes if vote.width_s and vote.level_db]
    if not (speed_kmh and sounds):
        return None
    width_s, level_db = map(median, zip(*sounds, strict=True))
    grounds_db = [vote.ground_db for vote in votes if vote.ground_db is not None]
    ground_db = round(median(grounds_db), 1) if grounds_db else None
    distance_m = max(1.0, round(width_s * speed_kmh / 3.6 / 2, 1))
    return Signature(speed_kmh, distance_m, round(level_db, 1), ground_db)


def find_far(
    heard: Sequence[Signature], before: Carriageways, tuned: Parameters
) -> tuple[Flags, bool, Carriageways]:
    """Which of those heard are far, whether a busy road is, and what to remember."""
    known = (*before.earlier_near, *before.recent, *heard)
    features = _features(known)
    is_close = features[:, _DISTANCE] < np.log(tuned.near_m)
    is_far, is_busy = np.zeros(len(known), np.bool_), False
    if is_close.sum() >= LEAST_NEAR:
        clustered = _far_cluster(features, is_close, tuned)
        usual, is_busy = np.median(features[is_close], axis=0), clustered is not None
        is_far = _is_far(features, usual, 2, tuned) if clustered is None else clustered
    older = len(known) - min(MOST_RECENT, len(before.recent) + len(heard))
    near = tuple(known[at] for at in np.flatnonzero((is_close & ~is_far)[:older])[-MOST_NEAR:])
    return is_far[len(known) - len(heard) :], is_busy, Carriageways(known[older:], near)


def _features(signatures: Sequence[Signature]) -> Floats:
    features = np.array(signatures, float).reshape(-1, len(Signature._fields))
    features[:, :_SOUND] = np.log(features[:, :_SOUND])
    return features[:, np.isfinite(features).all(axis=0)]


def _far_cluster(features: Floats, is_close: Flags, tuned: Parameters) -> Flags | None:
    """A mixture of two Gaussians with one covariance, if the second lies apart and is far."""
    features = features.clip(*np.quantile(features, (OUTLIER_SHARE, 1 - OUTLIER_SHARE), axis=0))
    level_db = features[:, _SOUND] - DB_PER_LOG_SPEED * features[:, _SPEED]
    chances = 1.0 * (~is_close & (level_db < np.median(level_db[is_close])))
    ridge = np.diag(_LEAST_SDS[: features.shape[1]] ** 2)
    for _ in range(EM_STEPS):
        weights = np.stack([1 - chances, chances])
        counts = weights.sum(axis=1)
        if (counts < (LEAST_NEAR, LEAST_FAR)).any():
            return None
        near, far = means = weights @ features / counts[:, None]
        errors = features - means[:, None]
        covariance = np.einsum("cv,cvi,cvj->ij", weights, errors, errors) / len(features) + ridge
        axis = np.linalg.solve(covariance, far - near)
        odds = (features - (near + far) / 2) @ axis + np.log(counts[1] / counts[0])
        chances = chance_of(odds)
    is_apart = (far - near) @ axis > LEAST_APART_SDS**2
    # Where passes narrow with speed, as in the open, the faster cluster should also be louder.
    slope = (covariance + ridge[_SPEED, _SPEED])[_DISTANCE, _SPEED] / covariance[_SPEED, _SPEED]
    narrowing = 1 - 2 * slope
    near[_SOUND] += DB_PER_LOG_SPEED * np.clip(narrowing, 0, 1) * max(far[_SPEED] - near[_SPEED], 0)
    return chances > 0.5 if is_apart and _is_far(far, near, 1, tuned) else None


def _is_far(heard: Floats, usual: Floats, times: float, tuned: Parameters) -> Flags:
    """Neither sign is enough: walls widen a pass, and some vehicles are quiet."""
    least = max(np.log(tuned.near_m), usual[_DISTANCE] + times * np.log(tuned.far_ratio))
    fainter_db = (usual - heard)[..., _SOUND:].max(axis=-1)
    is_far: Flags = (heard[..., _DISTANCE] > least) & (fainter_db > times * tuned.far_db)
    return is_far
