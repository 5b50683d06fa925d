"""How fast, how far off and how loud a vehicle was.

A pass stays within 3 dB of its peak while the vehicle covers twice its distance from the node, so
width and speed give that distance.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from roadside.messages.vote import Vote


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
