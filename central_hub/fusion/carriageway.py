"""Tells the site's own vehicles from those on a carriageway further off.

A far vehicle has a greater distance in its signature, and is fainter. One vehicle must show both
clearly. Where many are far, they form a cluster of their own, and each vehicle belongs to the
cluster that it fits better.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from math import inf
from typing import NamedTuple

import numpy as np

from central_hub.fusion.detections import Detections
from central_hub.fusion.odds import chance_of
from central_hub.fusion.parameters import Parameters
from central_hub.fusion.passages import Passage
from central_hub.fusion.signatures import Signature
from roadside.arrays import Flags, Floats

LEAST_NEAR, LEAST_FAR = 3, 6  # vehicles, for a reference and for a cluster
MOST_NEAR, MOST_RECENT = 30, 90  # that are remembered
DB_PER_LOG_SPEED = 13.0  # rolling noise grows by 30 dB for ten times the speed
LEAST_APART_SDS = 3.0  # the two halves of one Gaussian lie 2.65 apart
_UNCLUSTERED_TIMES = 2  # one vehicle must differ so many times as much as a cluster must
EM_STEPS = 6
OUTLIER_SHARE = 0.03  # at each end of a feature; a false track can have any speed
# The columns of a vehicle's features. Their least deviations keep a few vehicles from a sure fit.
_SPEED, _DISTANCE, _SOUND = range(3)
_LEAST_SDS = np.array([0.08, 0.1, 1.0, 1.0])


class Carriageways(NamedTuple):
    """The latest vehicles. Older near ones are kept too, for when only the far road is busy."""

    recent: tuple[Signature, ...] = ()
    earlier_near: tuple[Signature, ...] = ()


def on_own_road(
    batch: Detections, passages: list[Passage], before: dict[str, Carriageways]
) -> tuple[list[Passage], dict[str, Carriageways]]:
    """An unchecked clock can make one direction seem fast and far, so each is judged alone."""
    by_way: dict[str, dict[int, Signature]] = defaultdict(dict)
    for each in passages:
        if each.signature:
            way = "both" if batch.clocks_are_checked else str(each.vehicle.direction)
            by_way[way][each.column] = each.signature
    after, far, least = dict(before), set[int](), -inf
    for way, signatures in by_way.items():
        known = before.get(way, Carriageways())
        is_far, is_busy, after[way] = find_far([*signatures.values()], known, batch.tuned)
        far.update(compress(signatures, is_far))
        if is_busy:  # the peaks that it leaves unowned line up by chance, at any speed
            least = batch.tuned.busy_road_evidence
    return [p for p in passages if p.column not in far and p.evidence > least], after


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
        is_far = (
            _is_far(features, usual, _UNCLUSTERED_TIMES, tuned) if clustered is None else clustered
        )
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
