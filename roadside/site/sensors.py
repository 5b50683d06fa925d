"""Where a node's samples come from."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from roadside.site.section import Section, SitePath

Channel = Literal["microphone", "geophone"]

SPACINGS_M = (0.1, 1.0)  # of a microphone pair
LANE_DISTANCES_M = (1.0, 40.0)
Lanes = tuple[float, float]  # metres to the forward lane, and to the backward one
LaneDistance = Annotated[float, Field(ge=LANE_DISTANCES_M[0], le=LANE_DISTANCES_M[1])]


@dataclass(frozen=True, slots=True)
class Pair:
    """A microphone and the one on the next channel, along the road."""

    spacing_m: float
    lanes_m: Lanes | None = None


class Sensor(Section):
    file: SitePath | None = None
    device: str | None = Field(default=None, min_length=1)
    serial: SitePath | None = None
    channel: int = Field(default=1, ge=1)
    rate_hz: int | None = Field(default=None, ge=50, le=768_000)
    baud: int | None = Field(default=None, ge=1200, le=12_000_000)
    full_scale: float | None = Field(default=None, gt=0)
    pair_m: float | None = Field(default=None, ge=SPACINGS_M[0], le=SPACINGS_M[1])
    lanes_m: tuple[LaneDistance, LaneDistance] | None = None

    @property
    def pair(self) -> Pair | None:
        return Pair(self.pair_m, self.lanes_m) if self.pair_m else None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.file, self.device, self.serial)) != 1:
            raise ValueError("needs exactly one of file, device and serial")
        if self.file and self.rate_hz:
            raise ValueError("takes no rate_hz, since a file states its own")
        if not self.serial and (self.baud or self.full_scale):
            raise ValueError("takes baud and full_scale only with serial")
        if self.lanes_m and not self.pair_m:
            raise ValueError("takes lanes_m only with pair_m")
        return self
