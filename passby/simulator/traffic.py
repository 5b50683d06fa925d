"""The traffic that is asked for, and the section of road that it drives. No sound is made here."""

import math
from dataclasses import dataclass, field

import numpy as np

from passby.simulator.road import AUDIBLE_M
from passby.simulator.trips import Arrival, Trip
from roadside.arrays import Floats
from roadside.errors import UserError

KMH = 1 / 3.6  # in metres a second
SPEED_LIMITS_KMH = (10.0, 130.0)
GRID_STEP_M = 2.0
_EDGE_S = 3.0  # every vehicle passes every node at least this far inside the recording


@dataclass(frozen=True)
class Traffic:
    """Flows are vehicles an hour; shares are of all vehicles."""

    flow: float = 500.0
    backward_flow: float = 0.0
    speeds_kmh: tuple[float, float] = (35.0, 70.0)
    headway_s: float = 2.0  # the least between cars in a lane, at every node
    mix: tuple[tuple[str, float], ...] = ()  # labels and their weights; by default, the voice's
    platoon_share: float = 0.0  # follow at about the least headway
    overtaking: bool = False  # keep their own speed, so the headway holds only mid-site
    acceleration_m_s2: float = 0.0  # each speeds up or slows down steadily by at most this
    queue_s: tuple[float, float] | None = None  # from when to when the forward lane has a queue
    wrong_way_share: float = 0.0
    stopping_share: float = 0.0
    hard_braking_share: float = 0.0
    far_flow: float = 0.0  # on a two-lane carriageway beyond the right-hand nodes
    far_separation_m: float = 20.0  # how much further from those it is than their near lane
    disturbances_per_hour: float = 0.0  # noises from a fixed place
    # These vehicles and no others, so the flows, the headway and the platoons do not apply.
    arrivals: tuple[Arrival, ...] | None = field(default=None, repr=False)

    @property
    def one_way(self) -> bool:
        if self.arrivals is None:
            return not self.backward_flow
        return all(arrival.direction == "forward" for arrival in self.arrivals)

    def __post_init__(self) -> None:
        most = 3600 / self.headway_s
        if max(self.flow, self.backward_flow) > most:
            raise UserError(
                "flow",
                f"a lane carries at most {most:.0f} vehicles an hour {self.headway_s:g} s apart",
                "Lower the flow or the headway",
            )
        for name, limits in (("speeds", self.speeds_kmh), ("queue", self.queue_s)):
            if limits and limits[0] > limits[1]:
                raise UserError(name, "the range is reversed", "Give the lower value first")
        if self.arrivals is not None and (self.queue_s or self.wrong_way_share):
            cause = "give each time and direction, so no queue or wrong-way driver can be added"
            raise UserError("arrivals", cause, "Leave out one or the other")
        if self.wrong_way_share and self.backward_flow:
            raise UserError("wrong way", "needs a one-way road", "Leave out the backward flow")
        if self.wrong_way_share + self.stopping_share + self.hard_braking_share > 1:
            raise UserError("shares", "add up to more than all vehicles", "Lower them")


class RoadSection:
    """The road from the first node to the last, for as long as it is recorded."""

    def __init__(self, first_m: float, last_m: float, duration_s: float) -> None:
        self.duration_s = duration_s
        self.middle_m = (first_m + last_m) / 2
        self.half_m = max((last_m - first_m) / 2, GRID_STEP_M)
        self._steps = math.ceil((self.half_m + AUDIBLE_M) / GRID_STEP_M)
        self.progress_m: Floats = np.arange(-self._steps, self._steps + 1.0) * GRID_STEP_M
        self.between_m = self.progress_m[1:] - GRID_STEP_M / 2
        self.on_site = np.abs(self.progress_m) < self.half_m + GRID_STEP_M

    def elapsed_s(self, speeds_m_s: Floats) -> Floats:
        times_s = np.concatenate(([0.0], np.cumsum(GRID_STEP_M / speeds_m_s)))
        return times_s - times_s[self._steps]

    def ends_s(self, elapsed_s: Floats) -> Floats:
        return np.interp((-self.half_m, self.half_m), self.progress_m, elapsed_s)

    def holds(self, trip: Trip) -> bool:
        enters_s, leaves_s = trip.offset_s + self.ends_s(trip.elapsed_s)
        return bool(enters_s >= _EDGE_S and leaves_s <= self.duration_s - _EDGE_S)
