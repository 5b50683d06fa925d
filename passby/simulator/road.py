"""The road, and where the nodes stand. Lateral distances count to the right of the centre line."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from roadside.errors import UserError
from roadside.site.layout import Side

MOST_NODES = 64
LANE_WIDTH_M = 3.5
# Puts a node 6 m from its near lane and 9.5 m from the far one, which is then 4 dB quieter.
VERGE_M = 7.75
NEAR_LANE_M = VERGE_M - LANE_WIDTH_M / 2
AUDIBLE_M = 120.0  # along the road; a car is below the ambient noise well before that
SOUND_SPEED_M_S = 343.0


@dataclass(frozen=True)
class SimulatedNode:
    """A simulated node: its place and its faults."""

    id: str
    position_m: float
    side: Side = "right"
    deaf: bool = False  # hears only the ambient noise
    clock_offset_s: float = 0.0  # positive if its clock is ahead
    gain_change_db: float = 0.0
    gain_change_s: float = 0.0  # when the change happens
    verge_m: float = VERGE_M  # from the centre line

    @property
    def lateral_m(self) -> float:
        return self.verge_m if self.side == "right" else -self.verge_m

    def distance_m(self, position_m: float, lateral_m: float) -> float:
        return math.hypot(position_m - self.position_m, lateral_m - self.lateral_m)


def nodes_at(positions_m: Collection[float]) -> tuple[SimulatedNode, ...]:
    """Nodes n1, n2, ... on alternating sides. A position given twice makes a facing pair."""
    if len(positions_m) > MOST_NODES:
        raise UserError("site", f"has {len(positions_m)} nodes", f"Place at most {MOST_NODES}")
    return tuple(
        SimulatedNode(f"n{index + 1}", position_m, "right" if index % 2 else "left")
        for index, position_m in enumerate(sorted(positions_m))
    )


def row_of_posts(
    count: int = 8, spacing_m: float = 15.0, *, facing: bool = False
) -> tuple[SimulatedNode, ...]:
    return nodes_at([spacing_m * (index // 2 if facing else index) for index in range(count)])


def with_fault(
    posts: tuple[SimulatedNode, ...], node_id: str, **fault: Any
) -> tuple[SimulatedNode, ...]:
    if all(node.id != node_id for node in posts):
        raise UserError(node_id, "is not a node", f"Choose from {posts[0].id} to {posts[-1].id}")
    return tuple(replace(node, **fault) if node.id == node_id else node for node in posts)
