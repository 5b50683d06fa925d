"""Tells the site's own vehicles from those on a carriageway further off.

A pass stays within 3 dB of its peak while the vehicle covers twice its distance from the node,
so width and speed give that distance. A far vehicle is also fainter for its speed, in the air and
in the ground. Where passes do not narrow with speed, as between echoing walls, distance is in
doubt, and only a vehicle that is clearly fainter is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, log10
from statistics import median
from typing import NamedTuple

import numpy as np

from roadside.messages.vote import Vote

NEAR_M = 18.0  # a truck in the far lane of the site's own road seems no further than this
LEAST_NEAR, MOST_NEAR = 3, 30  # vehicles that set the reference
LEAST_FOR_SLOPE, FREE_FIELD_SLOPE = 8, 0.6
# Chosen on validation scenes: what counts as a point against a vehicle, and the most points.
DISTANCE_RATIO, MOST_FOR_DOUBTFUL_DISTANCE = 1.4, 2.0
FAINTER_DB, MOST_FOR_FAINTNESS = 5.0, 2.3
FAR_POINTS = 3.0
SOUND_DB_PER_DECADE, GROUND_DB_PER_DECADE = 30, 20  # of speed


class Signature(NamedTuple):
    speed_kmh: float
    distance_m: float
    level_db: float
    ground_db: float | None


def signature_of(votes: Sequence[Vote], speed_kmh: float | None) -> Signature | None:
    sounds = [(vote.width_s, vote.level_db) for vote in votes if vote.width_s and vote.level_db]
    if not (speed_kmh and sounds):
        return None
    width_s, level_db = map(median, zip(*sounds, strict=True))
    grounds_db = [vote.ground_db for vote in votes if vote.ground_db is not None]
    ground_db = round(median(grounds_db), 1) if grounds_db else None
    distance_m = max(1.0, round(width_s * speed_kmh / 3.6 / 2, 1))
    return Signature(speed_kmh, distance_m, round(level_db, 1), ground_db)


@dataclass(frozen=True)
class Reference:
    """The usual vehicle on the site's own road."""

    usual: Signature
    free_field: bool  # whether passes there narrow with speed, as they do in the open

    def is_far(self, heard: Signature) -> bool:
        usual = self.usual
        decades = log10(heard.speed_kmh / usual.speed_kmh)
        further = log(heard.distance_m / usual.distance_m, DISTANCE_RATIO)
        if not self.free_field:
            decades, further = min(decades, 0), min(further, MOST_FOR_DOUBTFUL_DISTANCE)
        fainter_db = usual.level_db - heard.level_db + SOUND_DB_PER_DECADE * decades
        if heard.ground_db is not None and usual.ground_db is not None:
            weaker_db = usual.ground_db - heard.ground_db + GROUND_DB_PER_DECADE * decades
            fainter_db = max(fainter_db, weaker_db)
        return further + min(fainter_db / FAINTER_DB, MOST_FOR_FAINTNESS) > FAR_POINTS


def reference_of(near: Sequence[Signature]) -> Reference | None:
    if len(near) < LEAST_NEAR:
        return None
    grounds_db = [each.ground_db for each in near if each.ground_db is not None]
    speed_kmh, distance_m, level_db = map(median, zip(*(each[:3] for each in near), strict=True))
    usual = Signature(speed_kmh, distance_m, level_db, median(grounds_db) if grounds_db else None)
    # If widths ignore speed, distances grow in proportion to it.
    (spread, shared), _ = np.cov(np.log([each[:2] for each in near]), rowvar=False)
    return Reference(usual, len(near) >= LEAST_FOR_SLOPE and shared < FREE_FIELD_SLOPE * spread)
