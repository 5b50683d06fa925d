"""What the Python API returns. Names are those of each command's `--json`."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from roadside.messages.bin import Bin, Flow, Heading
from roadside.messages.message import Part
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote

# These fields mean something only in a live MQTT message, so they are not columns.
_LIVE_FIELDS = {"version", "boot", "monotonic_s", "clock_set"}
_LIVE_FIELDS |= {"revision", "supersedes", "withdrawn", "final"}


class ResultRow(Part, Mapping[str, Any]):
    """Has attributes, and is also a mapping: that is how pandas finds the columns."""

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return (name for name in vars(self) if name not in _LIVE_FIELDS)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __len__(self) -> int:
        return len(vars(self).keys() - _LIVE_FIELDS)


class VoteRow(ResultRow, Vote):
    """One pass in a recording."""


class VehicleRow(ResultRow, Vehicle):
    """One vehicle at a site."""


class BinRow(ResultRow, Bin):
    """One bin of a report."""


class ClipRow(ResultRow):
    path: Path | None  # None for an array
    label: str
    probabilities: dict[str, float]


class ModelRow(ResultRow):
    node: str | None = None  # None for a model from clips
    model: Path
    examples: int
    classes: tuple[str, ...]
    channels: tuple[str, ...]
    accuracy: float
    macro_f1: float
    setting: dict[str, Any]
    validation: dict[str, Any]


class ForecastRow(ResultRow):
    time: datetime
    forecast: float
    low: float
    high: float
    actual: float | None = None  # only in a backtest


class TrafficReport(Flow):
    """The whole period. Iterating gives its bins, so pandas makes a row of each."""

    version: int
    name: str
    time_zone: str
    bin_minutes: int
    start: datetime
    end: datetime
    coverage: float
    directions: dict[Heading, Flow]
    crowded: bool
    congested: bool | None
    peak_hour: dict[str, Any] | None
    peak_hour_factor: float | None
    average_daily_traffic: float | None
    whole_days: int
    is_aadt: bool
    daily_profile: dict[str, list[float | None]]
    notes: list[str]
    files: list[dict[str, Any]]
    days: list[dict[str, Any]]
    bins: list[BinRow]

    def __iter__(self) -> Iterator[BinRow]:  # type: ignore[override]
        return iter(self.bins)
