"""Where a node's samples come from."""

from typing import Literal, Self

from pydantic import Field, model_validator

from roadside.site.section import Section, SitePath

Channel = Literal["microphone", "geophone"]


class Sensor(Section):
    file: SitePath | None = None
    device: str | None = None
    serial: str | None = None
    channel: int = Field(default=1, ge=1)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.file, self.device, self.serial)) != 1:
            raise ValueError("needs exactly one of file, device and serial")
        return self
