"""Tells the site's own vehicles from those on a carriageway further off.

A pass stays within 3 dB of its peak while the vehicle covers twice its distance from the node,
so width and speed give that distance. Walls and long vehicles stretch it too, so a far vehicle
must also be fainter than the site's own, in the air or in the ground.
"""

from collections.abc import Sequence
from math import log, log10
from statistics import median
from typing import NamedTuple

from roadside.messages.vote import Vote

NEAR_M = 18.0  # a truck in the far lane of the site's own road seems no further than this
LEAST_NEAR, MOST_NEAR = 3, 30  # vehicles that set the standard
# What counts as one point against a vehicle, and the most that each sign may add.
DISTANCE_RATIO, MOST_FOR_DISTANCE, MOST_FOR_DISTANCE_WITH_GROUND = 1.4, 2.0, 3.0
FAINTER_DB, MOST_FOR_FAINTNESS = 4.0, 2.5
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


def standard_of(near: Sequence[Signature]) -> Signature | None:
    """The usual vehicle on the site's own road."""
    if len(near) < LEAST_NEAR:
        return None
    grounds_db = [each.ground_db for each in near if each.ground_db is not None]
    speed_kmh, distance_m, level_db = map(median, zip(*(each[:3] for each in near), strict=True))
    return Signature(speed_kmh, distance_m, level_db, median(grounds_db) if grounds_db else None)


def is_far(heard: Signature, usual: Signature) -> bool:
    decades = log10(heard.speed_kmh / usual.speed_kmh)
    # Slowness excuses a faint sound. Speed does not make a loud one suspect, as engines and road
    # surfaces obey that law too loosely.
    fainter_db = usual.level_db - heard.level_db + SOUND_DB_PER_DECADE * min(decades, 0)
    most = MOST_FOR_DISTANCE
    if heard.ground_db is not None and usual.ground_db is not None:
        stiller_db = usual.ground_db - heard.ground_db + GROUND_DB_PER_DECADE * decades
        fainter_db, most = max(fainter_db, stiller_db), MOST_FOR_DISTANCE_WITH_GROUND
    points = min(log(heard.distance_m / usual.distance_m, DISTANCE_RATIO), most)
    return points + min(fainter_db / FAINTER_DB, MOST_FOR_FAINTNESS) > FAR_POINTS
