"""What the last half hour says of each node: how it hears, classes and keeps time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadside.arrays import Flags, Floats

SOUND_HEARING = 0.95  # the share of clear passes that a sound node votes on
PRIOR_VEHICLES = 3  # a node is taken to be sound, as if it had shown so on this many
LEAST_VEHICLES = 10  # before anything is said of a node
DEAF_HEARING = 0.25
UNRELIABLE_TRUST = 0.4
LEAST_OFFSET_S = 0.15  # below this an offset is lost in the scatter of the peaks


class Record(NamedTuple):
    """One node in one span."""

    strays: int = 0  # votes for no vehicle
    chances: int = 0  # vehicles that passed it with no other peak to hide them
    heard: int = 0  # those of them that it voted on
    timed: int = 0  # vehicles behind `lag_s`
    lag_s: float = 0.0  # the median time from a vehicle's track to this node's nearest vote
    judged: int = 0  # votes whose class could be held against the other nodes'
    agreed: int = 0


@dataclass(frozen=True)
class Finding:
    hearing: float = SOUND_HEARING
    strays_per_s: float = 0.0
    trust: float = 1.0  # the weight of its class probabilities
    clock_offset_s: float = 0.0  # positive if its clock is ahead
    deaf: bool = False
    unreliable: bool = False

    @property
    def is_fault(self) -> bool:
        return self.deaf or self.unreliable or bool(self.clock_offset_s)


def calibrate(
    positions_m: Mapping[str, float], history: Sequence[Mapping[str, Record]], span_s: float
) -> dict[str, Finding]:
    if not history:
        return dict.fromkeys(positions_m, Finding())
    blank = Record()
    records = np.array([[span.get(node, blank) for node in positions_m] for span in history])
    strays, chances, heard, timed, _, judged, agreed = records.sum(axis=0).T
    hearing = (heard + PRIOR_VEHICLES * SOUND_HEARING) / (chances + PRIOR_VEHICLES)
    strays_per_s = strays / (len(history) * span_s)
    agreement = (agreed + PRIOR_VEHICLES) / (judged + PRIOR_VEHICLES)
    # Full trust for agreeing nearly as often as the usual node, next to none for half as often.
    usual = np.median(agreement[judged >= np.median(judged)])
    trust = np.interp(agreement / usual, (0.5, 0.85), (0.1, 1)) * np.minimum(1, 2 * hearing)
    lags_s = records[:, :, 3:5].prod(axis=2).sum(axis=0) / np.maximum(timed, 1)
    places_m = np.array(list(positions_m.values()))
    offsets_s = outlier_residuals(places_m, lags_s, timed >= LEAST_VEHICLES, LEAST_OFFSET_S)
    findings = {}
    for at, node in enumerate(positions_m):
        known = chances[at] >= LEAST_VEHICLES
        deaf = known and hearing[at] < DEAF_HEARING and strays[at] < DEAF_HEARING * chances[at]
        doubtful = trust[at] < UNRELIABLE_TRUST or strays[at] > 2 * heard[at] + np.median(strays)
        findings[node] = Finding(
            hearing=round(min(float(hearing[at]), SOUND_HEARING), 2),
            strays_per_s=round(float(strays_per_s[at]), 2),
            trust=round(float(trust[at]), 1),
            clock_offset_s=round(float(offsets_s[at]), 2),
            deaf=bool(deaf),
            unreliable=bool(known and doubtful and not deaf),
        )
    return findings


def outlier_residuals(places_m: Floats, values: Floats, known: Flags, least: float) -> Floats:
    """How far each value lies off a smooth curve through the others; 0 if less than `least`.

    What changes smoothly along the road is the traffic's doing, such as braking on a ramp.
    """
    degree = 1 if known.sum() < 6 else min(2 + int(np.ptp(places_m) / 200), 6)
    basis = np.vander((places_m - places_m.mean()) / (np.ptp(places_m) + 1), degree + 1)
    sound, departures = known.copy(), np.zeros(len(values))
    # One node more than the curve needs shows that something is wrong. It takes two to say where.
    while sound.sum() > max(degree + 2, known.sum() / 2):
        hat = basis[sound] @ np.linalg.pinv(basis[sound])
        freedom = np.maximum(1 - hat.diagonal(), 1e-3)
        errors = values[sound] - hat @ values[sound]
        worst = np.argmax(errors**2 / freedom)
        if abs(errors[worst] / freedom[worst]) < least:
            break
        sound[np.flatnonzero(sound)[worst]] = False
        smooth = basis @ np.linalg.pinv(basis[sound]) @ values[sound]
        departures = np.where(known & ~sound, values - smooth, 0)
    return departures
