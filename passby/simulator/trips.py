"""One vehicle's trip past the site."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from roadside.arrays import Floats
from roadside.messages.message import Direction

Manoeuvre = Literal["none", "overtaking", "queueing", "wrong_way", "stopping", "hard_braking"]


@dataclass(frozen=True, slots=True)
class Arrival:
    """A vehicle that must cross the middle of the site at this time. What is None is drawn."""

    offset_s: float
    direction: Direction = "forward"
    label: str | None = None  # `light` and `heavy` stand for any class of that kind
    speed_kmh: float | None = None


@dataclass(frozen=True, eq=False)
class Trip:
    offset_s: float  # when its middle crosses the middle of the site
    label: str
    speed_kmh: float  # the mean from the first node to the last
    direction: Direction
    manoeuvre: Manoeuvre
    lateral_m: float
    seed: int  # decides what this one vehicle sounds like
    middle_m: float = field(repr=False)
    progress_m: Floats = field(repr=False)  # past the middle of the site; rising
    elapsed_s: Floats = field(repr=False)  # when it is at each of those, from `offset_s`

    @property
    def heading(self) -> int:
        return 1 if self.direction == "forward" else -1

    def time_at(self, position_m: float) -> float:
        progress_m = (position_m - self.middle_m) * self.heading
        return self.offset_s + float(np.interp(progress_m, self.progress_m, self.elapsed_s))

    def positions_m(self, times_s: Floats) -> Floats:
        progress_m = np.interp(times_s - self.offset_s, self.elapsed_s, self.progress_m)
        return self.middle_m + self.heading * progress_m
