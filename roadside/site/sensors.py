"""Where a node's samples come from."""

from typing import Literal, Self

from pydantic import Field, model_validator

from roadside.site.section import Section, SitePath

Channel = Literal["microphone", "geophone"]


class Sensor(Section):
    file: SitePath | None = None
    device: str | None = Field(default=None, min_length=1)
    serial: SitePath | None = None
    channel: int = Field(default=1, ge=1)
    rate_hz: int | None = Field(default=None, ge=50, le=768_000)
    baud: int | None = Field(default=None, ge=1200, le=12_000_000)
    full_scale: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.file, self.device, self.serial)) != 1:
            raise ValueError("needs exactly one of file, device and serial")
        if self.file and self.rate_hz:
            raise ValueError("takes no rate_hz, since a file states its own")
        if not self.serial and (self.baud or self.full_scale):
            raise ValueError("takes baud and full_scale only with serial")
        return self
