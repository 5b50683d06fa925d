"""What a site is taught, and how long its nodes wait for labels."""

from typing import Annotated

from pydantic import Field

from roadside.site.section import Section


class TeachingSettings(Section):
    classes: tuple[Annotated[str, Field(min_length=1, max_length=100)], ...] = Field(
        default=("car", "motorcycle", "bus", "truck", "container_truck"),
        min_length=2,
        max_length=12,
    )
    keep_passes: int = Field(default=50_000, ge=0)  # 4 kB each
