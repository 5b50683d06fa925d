"""What a pair measures of one vehicle."""

import math
from dataclasses import dataclass

from roadside.messages.message import Direction
from roadside.site.sensors import Lanes

LANE_WANDER_M = 0.25  # the standard deviation of a driver's place in the lane
AIR_SD = 0.01  # the speed of sound is taken at 20 °C, and at 0 °C speeds read 1.5% higher
FASTEST_KMH = 250.0  # anything faster passed far closer than its lane


@dataclass(frozen=True, slots=True)
class Movement:
    direction: Direction
    slope: float | None = None  # speed over distance, per second; None if the curve is too poor
    lane_m: float | None = None
    slope_sd: float = 0.0  # as a share of the slope

    def __str__(self) -> str:
        return f"{self.direction}, {self.speed_kmh:.0f} km/h" if self.speed_kmh else self.direction

    @property
    def speed_kmh(self) -> float | None:
        speed_kmh = round(3.6 * (self.slope or 0) * (self.lane_m or 0), 1)
        return speed_kmh if 0 < speed_kmh <= FASTEST_KMH else None

    @property
    def speed_sd_kmh(self) -> float | None:
        if not (self.speed_kmh and self.lane_m):
            return None
        share = math.hypot(self.slope_sd, LANE_WANDER_M / self.lane_m, AIR_SD)
        return math.ceil(10 * self.speed_kmh * share) / 10


def lane_of(lanes_m: Lanes | None, direction: Direction) -> float | None:
    return lanes_m[direction == "backward"] if lanes_m else None
