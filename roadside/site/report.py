"""What a site's reports say of it."""

from typing import Literal

from pydantic import Field

from roadside.site.section import Section


class ReportSettings(Section):
    title: str | None = None
    place: str | None = None
    directions: tuple[str, str] | None = None  # what forward and backward are called
    speed_limit: float | None = Field(default=None, gt=0, le=300)  # in `units`
    units: Literal["kmh", "mph"] = "kmh"
    seasonal_factor: float | None = Field(default=None, ge=0.1, le=10)
