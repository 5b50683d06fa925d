"""What the user says about a report: its names, its speed limit and its units."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

from central_hub.counts.traffic import KM_PER_UNIT

if TYPE_CHECKING:
    from roadside.site import Site


@dataclass(frozen=True)
class Study:
    title: str | None = None
    place: str | None = None
    directions: tuple[str, str] | None = None  # for forward and backward, or a file's two
    speed_limit: float | None = None  # in `units`
    units: str | None = None  # kmh, unless it is mph
    seasonal_factor: float | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From the options of a command or of the Python API, which may hold others too."""
        return cls(**{field.name: options.get(field.name) for field in fields(cls)})

    def over(self, site: "Site") -> Self:
        """The site file gives what the options do not. Its speed limit keeps its own units."""
        own: dict[str, Any] = dict(site.report)
        if own["speed_limit"] and self.units:
            own["speed_limit"] *= KM_PER_UNIT[own["units"]] / KM_PER_UNIT[self.units]
        return replace(self, **{name: own[name] for name in own if getattr(self, name) is None})


PLAIN = Study()
