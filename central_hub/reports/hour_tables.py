"""The hour-by-day tables: a row for each hour, and a column for each day."""

from collections.abc import Sequence

from central_hub.counts.local_time import HOUR_S
from central_hub.reports.cells import Cell, Figure, Listing, figure
from central_hub.reports.report import Report
from central_hub.reports.volumes import TOTALS, AverageDay, Day, Volumes

MOST_LISTED_DAYS = 31  # of a longer report, the average week is shown
_DAYS_ACROSS = 8  # a week that began at noon touches eight
_AVERAGES = {"weekday": "weekday average", "seven_day": "seven-day average"}

Column = tuple[Cell, AverageDay]


def volumes_by_name(report: Report) -> list[tuple[str, Volumes]]:
    """The whole road, and each direction."""
    ways = [(report.direction_name(way), own) for way, own in report.volumes_by_direction.items()]
    if len(ways) == 1:
        return ways
    ways = [("direction unknown" if name == "unknown" else name, own) for name, own in ways]
    return [("both directions" if ways else "all traffic", report.volumes), *ways]


def hour_tables(report: Report) -> list[Listing]:
    """Each fits across a page."""
    tables = []
    for name, volumes in volumes_by_name(report):
        days = day_columns(volumes)
        if len(days) > MOST_LISTED_DAYS:
            week: list[Column] = list(volumes.average_week.items())
            tables.append(hour_table(f"The average week, {name}", week + averages(volumes)))
            continue
        across = _DAYS_ACROSS if len(days) <= _DAYS_ACROSS else 7
        for first in range(0, len(days), across):
            has_averages = first + across >= len(days) > 1
            columns = days[first : first + across] + (averages(volumes) if has_averages else [])
            tables.append(hour_table(f"Vehicles by hour, {name}", columns))
    return tables


def day_columns(volumes: Volumes) -> list[Column]:
    return [(day.date, day) for day in volumes.days if _has_hours(day)]


def averages(volumes: Volumes) -> list[Column]:
    return [(_AVERAGES[key], day) for key, day in volumes.averages.items() if _has_hours(day)]


def hour_table(title: str, columns: Sequence[Column]) -> Listing:
    days = [day for _, day in columns]
    rows: list[list[Cell]] = [
        [Figure(hour * HOUR_S, "clock"), *(_hour(day, hour) for day in days)] for hour in range(24)
    ]
    is_scaled = any(isinstance(c, Figure) and c.form == "scaled" for row in rows for c in row)
    for length, (first, last) in TOTALS.items():
        name = f"{length} h, {first:02}\N{EN DASH}{last:02}"
        rows.append([name, *(figure(day.totals[length]) for day in days)])
    for name, peaks in (
        ("morning", [day.morning_peak for day in days]),
        ("evening", [day.evening_peak for day in days]),
    ):
        rows.append(
            [f"{name} peak", *(figure(peak.clock_s if peak else None, "clock") for peak in peaks)]
        )
        rows.append(["its vehicles", *(figure(peak.count if peak else None) for peak in peaks)])
    footnote = "* Partly observed, and scaled up to the whole hour." * is_scaled
    return Listing(title, ["hour from", *(name for name, _ in columns)], rows, 24, footnote)


def _hour(day: AverageDay, hour: int) -> Cell:
    is_scaled = isinstance(day, Day) and day.scaled_hours[hour]
    return figure(day.hours[hour], "scaled" if is_scaled else "whole")


def _has_hours(day: AverageDay) -> bool:
    return any(hour is not None for hour in day.hours)
