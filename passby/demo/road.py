"""The demo's traffic, which never ends: one simulation after another."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from edge_node.capture.source import BLOCK_S
from edge_node.detection.events import Block
from passby.simulator import Simulation, Traffic, Trip

EPISODE_S = 600
_FIRST_SEED = 7  # all four classes pass in the first half minute
_TRAFFIC = Traffic(flow=650, headway_s=4.0)  # busy, but slow enough to read
_SAME_VEHICLE_S = 1.0
_CATCHING_UP_S = 2.0


@lru_cache(maxsize=2)
def episode(number: int) -> Simulation:
    return Simulation(EPISODE_S, _FIRST_SEED + number, _TRAFFIC)


def endless_blocks(node_id: str, past_s: float) -> Iterator[Block]:
    """Episodes that are over by `past_s` come in long blocks, which are quicker to catch up on."""
    for number in itertools.count():
        block_s = _CATCHING_UP_S if (number + 1) * EPISODE_S <= past_s else BLOCK_S
        for block in episode(number).blocks(node_id, block_s):
            yield replace(block, start_s=block.start_s + number * EPISODE_S)


def trip_at(offset_s: float) -> Trip | None:
    """The simulated vehicle that crossed the middle of the site then, if any did."""
    number, within_s = divmod(max(offset_s, 0), EPISODE_S)
    trips = episode(int(number)).truth
    return next((t for t in trips if abs(t.offset_s - within_s) <= _SAME_VEHICLE_S), None)
