"""Each microphone's gain, by how loud it hears the vehicles that the others hear."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median
from typing import NamedTuple

import numpy as np

from passby.checks.result import Mistake
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote

LEAST_STEP_DB = 6.0  # one node's level scatters by about 3 dB from vehicle to vehicle
LEAST_APART_DB = 7.0  # microphones of one make differ by up to 4 dB either way
LEAST_PASSES = 12  # on each side of a step
_REMEDY = "Check its mixer setting and windscreen; if the gain must stay, teach the node again"


class _Excess(NamedTuple):
    """One pass at one node, over the median of the other nodes."""

    time: datetime
    forward: bool
    level_db: float
    floor_db: float


def find_gain_mistakes(votes: Sequence[Vote], vehicles: Sequence[Vehicle]) -> Iterator[Mistake]:
    for node, passes in sorted(_excesses(votes, vehicles).items()):
        if len(passes) < 2 * LEAST_PASSES:
            continue
        at, step_db = _largest_step(passes)
        # A node nearer the lane hears louder passes, and one by a stream a louder floor. Only
        # gain moves both.
        level_db = median(each.level_db for each in passes)
        apart_db = median([0, level_db, median(each.floor_db for each in passes)])
        if abs(step_db) >= LEAST_STEP_DB:
            detail = (
                f"{node}'s microphone gain changed by {step_db:+.0f} dB"
                f" at about {passes[at].time:%Y-%m-%d %H:%M} UTC"
            )
            yield Mistake("gain", (node,), detail, _REMEDY)
        elif abs(apart_db) >= LEAST_APART_DB:
            detail = f"{node}'s microphone gain is {apart_db:+.0f} dB from the other nodes'"
            yield Mistake("gain", (node,), detail, _REMEDY)


def _excesses(votes: Sequence[Vote], vehicles: Sequence[Vehicle]) -> dict[str, list[_Excess]]:
    levels_db = {
        (vote.node, vote.id): (vote.level_db, vote.level_db - (vote.rise_db or 0))
        for vote in votes
        if vote.level_db is not None
    }
    excesses = defaultdict(list)
    for vehicle in vehicles:
        heard = {
            node: levels_db[node, vote]
            for node, vote in zip(vehicle.nodes, vehicle.votes, strict=True)
            if node not in vehicle.mixed and (node, vote) in levels_db
        }
        if len(heard) < 4:  # with fewer, one wrong node shifts the median
            continue
        for node, own_db in heard.items():
            others_db = np.median([heard[other] for other in heard if other != node], axis=0)
            forward = vehicle.direction == "forward"
            excesses[node].append(_Excess(vehicle.time, forward, *(own_db - others_db)))
    return excesses


def _largest_step(passes: Sequence[_Excess]) -> tuple[int, float]:
    """The pass at which a step in level fits best, and its height."""
    levels_db = np.array([each.level_db for each in passes])
    forward = np.array([each.forward for each in passes])
    for lane in forward, ~forward:  # one lane is nearer than the other
        levels_db[lane] -= levels_db[lane].sum() / max(lane.sum(), 1)
    before = np.arange(LEAST_PASSES, len(passes) - LEAST_PASSES + 1)
    sums_db, spreads = levels_db.cumsum()[before - 1], before * (len(passes) - before)
    best = np.argmax(sums_db**2 / spreads)
    return int(before[best]), float(-sums_db[best] * len(passes) / spreads[best])
