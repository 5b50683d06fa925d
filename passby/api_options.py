"""The keyword arguments that several functions of the Python API share."""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from central_hub.counts.files.choices import Choices

File = str | PathLike[str]
Column = str | int  # a title, or a number from 1
Units = Literal["kmh", "mph"]


class CountFileOptions(TypedDict, total=False):
    column: Column | Sequence[Column] | None
    time_column: Column | Sequence[Column] | None
    class_column: Column | None
    where: Mapping[str, str | int] | None
    dates: Literal["dmy", "mdy", "ymd"] | None
    sheet: str | None
    vehicle_list: bool


class TrafficFileOptions(CountFileOptions, total=False):
    direction_column: Column | None
    speed_column: Column | None


class StudyOptions(TypedDict, total=False):
    start: date | str | None
    end: date | str | None
    time_zone: str | None
    bin_minutes: PositiveInt | None
    title: str | None
    place: str | None
    directions: tuple[str, str] | None
    speed_limit: Annotated[float, Field(gt=0, le=300)] | None
    units: Units | None
    seasonal_factor: Annotated[float, Field(ge=0.1, le=10)] | None


class ReportOptions(StudyOptions, TrafficFileOptions):
    pass


def choices_of(options: Mapping[str, Any], units: Units | None = None) -> Choices:
    def titles(name: str) -> tuple[str, ...]:
        given = options.get(name)
        return tuple(map(str, [given] if isinstance(given, str | int) else given or ()))

    single = "class_column", "direction_column", "speed_column"
    return Choices(
        titles("column"),
        titles("time_column"),
        **{name: title for name in single for title in titles(name)},
        units=units,
        date_order=options.get("dates"),
        where=tuple((name, str(value)) for name, value in (options.get("where") or {}).items()),
        sheet=options.get("sheet"),
        vehicle_list=options.get("vehicle_list", False),
    )


def period_of(options: StudyOptions) -> tuple[str | None, str | None]:
    """As `--from` and `--to` would give it."""
    start, end = (
        str(time) if time else None for time in (options.get("start"), options.get("end"))
    )
    return start, end
