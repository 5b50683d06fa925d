"""Tells the site's own vehicles from those on a carriageway further off.

A pass stays within 3 dB of its peak while the vehicle covers twice its distance from the node,
so width and speed give that distance. A far vehicle is also fainter for its speed, in the air and
in the ground. Where passes do not narrow with speed, as between echoing walls, distance is in
doubt, and only a vehicle that is clearly fainter is left out.
"""

from collections.abc import Sequence
from math import log, log10
from statistics import covariance, median, variance
from typing import NamedTuple

from central_hub.fusion.parameters import Parameters
from roadside.messages.vote import Vote

LEAST_NEAR, MOST_NEAR = 3, 30  # vehicles, whose median is the reference
LEAST_FOR_SLOPE = 8  # vehicles; fewer leave it in doubt
SOUND_DB_PER_DECADE, GROUND_DB_PER_DECADE = 30, 20  # of speed, for rolling noise and for axle loads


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


def usual_of(near: Sequence[Signature]) -> Signature | None:
    """The usual vehicle on the site's own road."""
    if len(near) < LEAST_NEAR:
        return None
    grounds_db = [each.ground_db for each in near if each.ground_db is not None]
    speed_kmh, distance_m, level_db = map(median, zip(*(each[:3] for each in near), strict=True))
    return Signature(speed_kmh, distance_m, level_db, median(grounds_db) if grounds_db else None)


def narrow_with_speed(near: Sequence[Signature], tuned: Parameters) -> bool:
    """The slope of log distance on log speed is 0 if these passes do, and 1 if they do not."""
    if len(near) < LEAST_FOR_SLOPE:
        return False
    speeds = [log(each.speed_kmh) for each in near]
    distances = [log(each.distance_m) for each in near]
    return covariance(speeds, distances) < tuned.free_field_slope * variance(speeds)


def is_far(heard: Signature, usual: Signature, free_field: bool, tuned: Parameters) -> bool:
    """`free_field` says whether passes at the site narrow with speed, as they do in the open."""
    decades = log10(heard.speed_kmh / usual.speed_kmh)
    further = log(heard.distance_m / usual.distance_m, tuned.far_ratio)
    if not free_field:
        decades, further = min(decades, 0), min(further, tuned.far_doubtful_share)
    fainter_db = usual.level_db - heard.level_db + SOUND_DB_PER_DECADE * decades
    if heard.ground_db is not None and usual.ground_db is not None:
        weaker_db = usual.ground_db - heard.ground_db + GROUND_DB_PER_DECADE * decades
        fainter_db = max(fainter_db, weaker_db)
    return further + min(fainter_db / tuned.far_db, tuned.far_doubtful_share) > 1
