"""What the times of one vehicle's passage show, with nothing learnt."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from central_hub.fusion.detections import SAME_PLACE_M
from roadside.arrays import Floats
from roadside.messages.alert import Kind
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

# Chosen on simulated sound, with other seeds than the benchmark's.
STOP_KMH = 8.0  # the mean from node to node
STOP_LOSS_S = 5.0  # beside the vehicle's pace elsewhere
CRUISING_KMH = 25.0  # a vehicle that is never faster is in a queue
BRAKING_M = 45.0
BRAKED_SHARE = 0.4  # of its speed is left after that distance
_LEAST_STEP_S = 0.05


class Manoeuvre(NamedTuple):
    kind: Kind
    between: tuple[str, str]
    detail: str


@dataclass(frozen=True)
class Trace:
    """When a vehicle passed each place, in the order passed."""

    nodes: tuple[str, ...]
    positions_m: Floats
    times_s: Floats

    @classmethod
    def of(cls, site: Site, vehicle: Vehicle, left_out: Collection[str]) -> Self:
        """Of nodes that face each other, the first stands for the place."""
        positions_m = {node.id: node.place_at(vehicle.time).position_m for node in site.nodes}
        passed: dict[str, float] = {}
        last_m = np.inf
        for node, time_s in zip(vehicle.nodes, vehicle.passed_s, strict=False):
            if node in left_out or node not in positions_m:
                continue
            if abs(positions_m[node] - last_m) >= SAME_PLACE_M:
                passed[node], last_m = time_s, positions_m[node]
        places_m = np.array([positions_m[node] for node in passed])
        return cls(tuple(passed), places_m, np.array(list(passed.values())))

    def without_each(self) -> list[Self]:
        """What remains if any one node is wrong."""
        return [
            type(self)(
                self.nodes[:at] + self.nodes[at + 1 :], self.positions_m[kept], self.times_s[kept]
            )
            for at, kept in enumerate(~np.eye(len(self.nodes), dtype=bool))
        ]

    def speed_kmh(self, first: int, last: int) -> float:
        took_s = max(self.times_s[last] - self.times_s[first], _LEAST_STEP_S)
        return float(3.6 * abs(self.positions_m[last] - self.positions_m[first]) / took_s)


def wrong_way(trace: Trace) -> Manoeuvre | None:
    if len(trace.nodes) < 2 or trace.positions_m[-1] > trace.positions_m[0]:
        return None
    detail = f"drove against the traffic at {trace.speed_kmh(0, -1):.0f} km/h"
    return Manoeuvre("wrong_way", (trace.nodes[0], trace.nodes[-1]), detail)


def stop(trace: Trace) -> Manoeuvre | None:
    """It lost time in one step, and drove on."""
    if len(trace.nodes) < 3:
        return None
    steps_m, steps_s = np.abs(np.diff(trace.positions_m)), np.diff(trace.times_s)
    at = int((steps_s / steps_m).argmax())
    usual_s_per_m = np.median(np.delete(steps_s / steps_m, at))
    lost_s = steps_s[at] - usual_s_per_m * steps_m[at]
    # Over a long step, even a real stop leaves a fair mean speed.
    crawl_s = 3.6 / STOP_KMH * min(steps_m[at], BRAKING_M)
    if lost_s < STOP_LOSS_S or steps_s[at] < crawl_s or usual_s_per_m > 3.6 / CRUISING_KMH:
        return None
    between = trace.nodes[at], trace.nodes[at + 1]
    return Manoeuvre("stop", between, f"stopped, losing {lost_s:.0f} s")


def hard_braking(trace: Trace) -> Manoeuvre | None:
    """It was fast up to one node, and slow from another close behind."""
    last = len(trace.nodes) - 1
    speed_kmh = trace.speed_kmh
    drops = [
        (speed_kmh(end, min(end + 2, last)), speed_kmh(max(start - 2, 0), start), start, end)
        for start in range(1, last)
        for end in range(start, min(start + 2, last))
        if abs(trace.positions_m[end] - trace.positions_m[start]) <= BRAKING_M
    ]
    if not drops:
        return None
    after, before, start, end = min(drops, key=lambda drop: drop[0] / drop[1])
    if before < CRUISING_KMH or after > BRAKED_SHARE * before:
        return None
    between = trace.nodes[start - (start == end)], trace.nodes[end + (start == end)]
    return Manoeuvre("hard_braking", between, f"braked from {before:.0f} to {after:.0f} km/h")


def stop_or_braking(trace: Trace) -> Manoeuvre | None:
    return stop(trace) or hard_braking(trace)
