"""What the Python API returns. Names are those of each command's `--json`."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import PrivateAttr

from central_hub.reports.exports import as_object
from central_hub.reports.report import Report
from passby.offline.report_files import check_files, write_files
from roadside.errors import UserError
from roadside.messages.bin import Bin, CountEstimate, Flow
from roadside.messages.message import Part
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote

# These fields mean something only in a live MQTT message, so they are not columns.
_LIVE_FIELDS = {"version", "boot", "monotonic_s", "clock_set"}
_LIVE_FIELDS |= {"revision", "supersedes", "withdrawn", "final", "classed_by", "estimated_by"}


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

    directions: dict[str, Flow]  # type: ignore[assignment]  # a file may have its own names


class ClipRow(ResultRow):
    path: Path | None  # None for an array
    label: str
    probabilities: dict[str, float]


class LaneRow(ResultRow):
    direction: str
    vehicles: int
    lane_m: float | None  # None if no known vehicle was found in that lane
    lane_sd_m: float | None


class ModelRow(ResultRow):
    node: str | None = None  # None for a model from clips
    model: Path
    examples: int = 0  # this and the next six are empty if only counting was taught
    classes: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    accuracy: float | None = None
    macro_f1: float | None = None
    setting: dict[str, Any] | None = None
    validation: dict[str, Any] | None = None
    counting: dict[str, Any] | None = None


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
    title: str
    place: str | None
    time_zone: str
    bin_minutes: int
    start: datetime
    end: datetime
    coverage: float
    estimate: CountEstimate | None
    queue_share: float
    directions: dict[str, Flow]
    direction_names: dict[str, str]
    crowded: bool
    congested: bool | None
    clock_set: bool
    peak_hour: dict[str, Any] | None
    peak_hour_factor: float | None
    average_daily_traffic: float | None
    whole_days: int
    is_aadt: bool
    daily_profile: dict[str, list[float | None]]
    aadt: float | None
    seasonal_factor: float | None
    averages: dict[str, dict[str, Any]]
    volumes_by_direction: dict[str, dict[str, Any]]
    over_limit_share: float | None
    speeds: dict[str, Any]
    not_motor: dict[str, int]
    classed_by: dict[str, Any]
    labels_left_out: list[str]
    gaps: list[dict[str, datetime]]
    queues: list[dict[str, datetime]]
    notes: list[str]
    files: list[dict[str, Any]]
    days: list[dict[str, Any]]
    bins: list[BinRow]
    _report: Report = PrivateAttr()

    @classmethod
    def of(cls, report: Report) -> Self:
        made = cls(**as_object(report))
        made._report = report
        return made

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TrafficReport) and vars(self) == vars(other)

    def save(self, **files: str | PathLike[str]) -> None:
        """Writes each of `html=`, `xlsx=`, `csv=` and `vehicles=`, as the options do."""
        paths = {kind: Path(file) for kind, file in files.items()}
        check_files([], paths)
        try:
            write_files(self._report, paths)
        except OSError as error:
            raise UserError.from_os_error(error) from error

    def __iter__(self) -> Iterator[BinRow]:  # type: ignore[override]
        return iter(self.bins)
