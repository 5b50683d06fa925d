"""Each node's probability of detection, clutter rate, class weight and clock offset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadside.arrays import Flags, Floats

HEALTHY_P_DETECT = 0.95  # the share of clear passes that a healthy node votes on
PRIOR_VEHICLES = 3  # a node is assumed healthy, as if it had been so for this many vehicles
LEAST_VEHICLES = 10  # before any fault is reported
DEAF_P_DETECT = 0.25
LEAST_WEIGHT = 0.4
LEAST_OFFSET_S = 0.15  # below this an offset is lost in the scatter of the peaks


class NodeRecord(NamedTuple):
    """One node in one window."""

    clutter: int = 0  # votes for no vehicle
    chances: int = 0  # vehicles that passed it with no other peak to hide them
    heard: int = 0  # those of them that it voted on
    timed: int = 0  # vehicles behind `lag_s`
    lag_s: float = 0.0  # the median time from a vehicle's track to this node's nearest vote
    compared: int = 0  # votes whose class could be compared with the other nodes'
    agreed: int = 0


@dataclass(frozen=True)
class Finding:
    p_detect: float = HEALTHY_P_DETECT  # its probability of detection
    clutter_per_s: float = 0.0
    class_weight: float = 1.0  # the weight of its class probabilities
    clock_offset_s: float = 0.0  # positive if its clock is ahead
    deaf: bool = False
    unreliable: bool = False

    @property
    def is_fault(self) -> bool:
        return self.deaf or self.unreliable or bool(self.clock_offset_s)


def calibrate(
    positions_m: Mapping[str, float], history: Sequence[Mapping[str, NodeRecord]], window_s: float
) -> dict[str, Finding]:
    if not history:
        return dict.fromkeys(positions_m, Finding())
    blank = NodeRecord()
    records = np.array([[window.get(node, blank) for node in positions_m] for window in history])
    clutter, chances, heard, timed, _, compared, agreed = records.sum(axis=0).T
    p_detect = (heard + PRIOR_VEHICLES * HEALTHY_P_DETECT) / (chances + PRIOR_VEHICLES)
    clutter_per_s = clutter / (len(history) * window_s)
    agreement = (agreed + PRIOR_VEHICLES) / (compared + PRIOR_VEHICLES)
    # Full weight for agreeing nearly as often as the usual node, next to none for half as often.
    usual = np.median(agreement[compared >= np.median(compared)])
    weight = np.interp(agreement / usual, (0.5, 0.85), (0.1, 1)) * np.minimum(1, 2 * p_detect)
    lags_s = records[:, :, 3:5].prod(axis=2).sum(axis=0) / np.maximum(timed, 1)
    places_m = np.array(list(positions_m.values()))
    offsets_s = outlier_residuals(places_m, lags_s, timed >= LEAST_VEHICLES, LEAST_OFFSET_S)
    findings = {}
    for at, node in enumerate(positions_m):
        known = chances[at] >= LEAST_VEHICLES
        deaf = known and p_detect[at] < DEAF_P_DETECT and clutter[at] < DEAF_P_DETECT * chances[at]
        doubtful = weight[at] < LEAST_WEIGHT or clutter[at] > 2 * heard[at] + np.median(clutter)
        findings[node] = Finding(
            p_detect=round(min(float(p_detect[at]), HEALTHY_P_DETECT), 2),
            clutter_per_s=round(float(clutter_per_s[at]), 2),
            class_weight=round(float(weight[at]), 1),
            clock_offset_s=round(float(offsets_s[at]), 2),
            deaf=bool(deaf),
            unreliable=bool(known and doubtful and not deaf),
        )
    return findings


def outlier_residuals(places_m: Floats, values: Floats, known: Flags, least: float) -> Floats:
    """How far each value lies off a smooth curve through the others; 0 if less than `least`.

    What changes smoothly along the road is caused by the traffic, such as braking on a ramp.
    """
    degree = 1 if known.sum() < 6 else min(2 + int(np.ptp(places_m) / 200), 6)
    basis = np.vander((places_m - places_m.mean()) / (np.ptp(places_m) + 1), degree + 1)
    inliers, residuals = known.copy(), np.zeros(len(values))
    # One node more than the curve needs shows that something is wrong. It takes two to say where.
    while inliers.sum() > max(degree + 2, known.sum() / 2):
        hat = basis[inliers] @ np.linalg.pinv(basis[inliers])
        freedom = np.maximum(1 - hat.diagonal(), 1e-3)
        errors = values[inliers] - hat @ values[inliers]
        worst = np.argmax(errors**2 / freedom)
        if abs(errors[worst] / freedom[worst]) < least:
            break
        inliers[np.flatnonzero(inliers)[worst]] = False
        smooth = basis @ np.linalg.pinv(basis[inliers]) @ values[inliers]
        residuals = np.where(known & ~inliers, values - smooth, 0)
    return residuals
