"""What fusion learns of a site and its nodes from the windows before.

Nothing learnt can keep itself true. Each estimate is bounded, and comes from evidence that it does
not itself select, or only from times when enough nodes worked to show it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from central_hub.fusion.parameters import Parameters
from central_hub.fusion.speed_prior import SpeedPrior
from central_hub.fusion.widths import WidthLaw, WidthRecord
from roadside.arrays import Flags, Floats

LEAST_VEHICLES = 10  # before any fault is reported
LEAST_NODES_FOR_OFFSETS = 4  # two give a line, a third shows an error, and a fourth shows whose
DEAF_P_DETECT = 0.25
LEAST_WEIGHT = 0.4
LEAST_OFFSET_S = 0.15  # below this an offset is lost in the scatter of the peaks


class NodeRecord(NamedTuple):
    """One node in one window."""

    clutter: int = 0  # votes for no vehicle
    chances: int = 0  # vehicles that passed it while it worked, with no other sound to hide them
    heard: int = 0  # those of them that it voted on
    timed: int = 0  # vehicles behind `lag_s`
    lag_s: float = 0.0  # the median time from a vehicle's track to this node's nearest vote
    compared: int = 0  # votes whose class could be compared with the other nodes'
    agreed: int = 0
    levelled: int = 0  # votes behind `lane_db`
    lane_db: float = 0.0  # how much louder than the others it heard forward vehicles
    unheard: int = 0  # the passes that others have heard since its last vote


class Spread(NamedTuple):
    freedom: int = 0
    sd: float = 0.0


class SiteRecord(BaseModel):
    """One window."""

    nodes: dict[str, NodeRecord] = {}
    speed_bins: tuple[int, ...] = ()  # of its vehicles
    jitter: Spread = Spread()  # of the votes' times, as a multiple of the usual
    level_db: Spread = Spread()  # of one vehicle, from node to node
    widths: WidthRecord = WidthRecord()


@dataclass(frozen=True)
class Finding:
    p_detect: float = 1.0  # its probability of detection
    clutter_per_s: float = 0.0
    class_weight: float = 1.0  # the weight of its class probabilities
    clock_offset_s: float = 0.0  # positive if its clock is ahead
    lane_db: float = 0.0
    unheard: int = 0
    deaf: bool = False
    unreliable: bool = False


@dataclass(frozen=True)
class Calibration:
    findings: Mapping[str, Finding]
    speeds: SpeedPrior
    jitter_scale: float
    level_sd_db: float
    widths: WidthLaw


def calibrate(
    positions_m: Mapping[str, float],
    history: Sequence[SiteRecord],
    window_s: float,
    one_way: bool,
    tuned: Parameters,
) -> Calibration:
    """Estimates are rounded, so that a late vote seldom changes the windows after its own."""
    return Calibration(
        _findings(positions_m, [each.nodes for each in history] or [{}], window_s, tuned),
        SpeedPrior((at for each in history for at in each.speed_bins), one_way, tuned),
        _pooled([each.jitter for each in history], 1.0, tuned),
        _pooled([each.level_db for each in history], 3.0, tuned),
        WidthLaw([each.widths for each in history], LEAST_VEHICLES),
    )


def _pooled(spreads: Sequence[Spread], usual: float, tuned: Parameters) -> float:
    counts, sds = np.array([*spreads, (tuned.prior_vehicles, usual)]).T
    return float(np.exp(np.average(np.log(np.maximum(sds, usual / 3)), weights=counts).round(1)))


def _findings(
    positions_m: Mapping[str, float],
    history: Sequence[Mapping[str, NodeRecord]],
    window_s: float,
    tuned: Parameters,
) -> dict[str, Finding]:
    blank, prior = NodeRecord(), tuned.prior_vehicles
    records = np.array([[window.get(node, blank) for node in positions_m] for window in history])
    clutter, chances, heard, timed, _, compared, agreed, levelled, *_ = records.sum(axis=0).T
    unheard = records[-1, :, -1]
    p_detect = (heard + prior) / (chances + prior)
    clutter_per_s = clutter / (len(history) * window_s)
    agreement = (agreed + prior) / (compared + prior)
    # Next to no weight for agreeing half as often as the usual node.
    full = tuned.full_agreement * np.median(agreement[compared >= np.median(compared)])
    weight = np.clip((agreement / full) ** 4, 0.1, 1) * np.minimum(1, 2 * p_detect)
    lags_s = records[:, :, 3:5].prod(axis=2).sum(axis=0) / np.maximum(timed, 1)
    lanes_db = records[:, :, 7:9].prod(axis=2).sum(axis=0) / (levelled + prior)
    places_m = np.array(list(positions_m.values()))
    offsets_s = outlier_residuals(places_m, lags_s, timed >= LEAST_VEHICLES, LEAST_OFFSET_S)
    findings = {}
    for at, node in enumerate(positions_m):
        known = chances[at] >= LEAST_VEHICLES
        deaf = known and p_detect[at] < DEAF_P_DETECT and clutter[at] < DEAF_P_DETECT * chances[at]
        deaf = deaf or unheard[at] >= LEAST_VEHICLES
        doubtful = weight[at] < LEAST_WEIGHT or clutter[at] > 2 * heard[at] + np.median(clutter)
        findings[node] = Finding(
            p_detect=max(round(float(p_detect[at]), 2), 0.05),
            clutter_per_s=round(float(clutter_per_s[at]), 2),
            class_weight=round(float(weight[at]), 1),
            clock_offset_s=round(float(offsets_s[at]), 2),
            lane_db=round(2 * float(lanes_db[at])) / 2,
            unheard=int(unheard[at]),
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
