"""A report for programs and spreadsheets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from central_hub.counts.bin_table import iso_times, rounded
from central_hub.counts.coverage import Intervals
from central_hub.reports import method
from central_hub.reports.cells import Figure, text_of
from central_hub.reports.peaks import DayPeak, PeakHour
from central_hub.reports.report import Report
from central_hub.reports.speeds import BIN_WIDTH
from central_hub.reports.volumes import AverageDay, Day, Volumes


def as_file(report: Report, kind: str) -> bytes:
    """`kind` is html, xlsx or csv. Each imports only the library that it needs."""
    if kind == "html":
        from central_hub.reports.page import as_html

        return as_html(report).encode()
    if kind == "xlsx":
        from central_hub.reports.workbook import as_workbook

        return as_workbook(report)
    return as_csv(report).encode()


def as_object(report: Report) -> dict[str, Any]:
    """What `--json` prints."""
    volumes, speeds, classing = report.volumes, report.speeds, report.traffic.classing
    daily = volumes.daily_traffic
    [whole] = report.whole.rows()
    return {
        "version": 1,
        "name": report.name,
        "title": report.title,
        "place": report.study.place,
        "direction_names": {way: report.direction_name(way) for way in report.directions},
        "time_zone": str(report.zone),
        "bin_minutes": report.bin_minutes,
        **whole,
        "peak_hour": _peak_hour(volumes.peak_hour),
        "peak_hour_factor": volumes.peak_hour and volumes.peak_hour.factor,
        "average_daily_traffic": daily and round(daily.vehicles, 1),
        "whole_days": daily.whole_days if daily else 0,
        "is_aadt": bool(daily and daily.is_aadt),
        "daily_profile": volumes.profile,
        "seasonal_factor": report.study.seasonal_factor,
        "over_limit_share": speeds.road and speeds.road.over_limit_share,
        "speeds": {
            "units": speeds.units,
            "limit": speeds.limit,
            "bin_width": BIN_WIDTH,
            "groups": [vars(group) for group in speeds.groups],
        },
        "not_motor": report.not_motor,
        "classed_by": {"model": classing.model, "checked": classing.checked},
        "labels_left_out": method.labels_left_out(report),
        "gaps": _periods(report.gaps),
        "queues": _periods(report.traffic.queues),
        "notes": method.notes(report),
        "files": list(report.traffic.files),
        **_volumes(report, volumes),
        "volumes_by_direction": {
            way: _volumes(report, own) for way, own in report.volumes_by_direction.items()
        },
        "bins": list(report.bins.rows()),
    }


def _periods(intervals: Intervals) -> list[dict[str, str]]:
    return [{"start": start, "end": end} for start, end in iso_times(intervals.round())]


def _volumes(report: Report, volumes: Volumes) -> dict[str, Any]:
    return {
        "aadt": volumes.aadt(report.study.seasonal_factor),
        "averages": {name: _hours(day) for name, day in volumes.averages.items()},
        "days": list(map(_day, volumes.days)),
    }


def _day(day: Day) -> dict[str, Any]:
    figures = {"count": day.count, "coverage": day.coverage, "peak_hour": _peak_hour(day.peak_hour)}
    return {"date": day.date.isoformat(), **figures, **_hours(day)}


def _hours(day: AverageDay) -> dict[str, Any]:
    return {
        "hours": day.hours,
        "totals": {f"{length}h": total for length, total in day.totals.items()},
        "morning_peak": _peak(day.morning_peak),
        "evening_peak": _peak(day.evening_peak),
    }


def _peak(peak: DayPeak | None) -> dict[str, Any] | None:
    if not peak:
        return None
    return {"local_time": text_of(Figure(peak.clock_s, "clock")), "count": peak.count}


def _peak_hour(peak: PeakHour | None) -> dict[str, Any] | None:
    if not peak:
        return None
    figures = {"count": peak.count, "factor": peak.factor, "less_certain": peak.less_certain}
    return {"start": f"{np.datetime64(peak.start_s, 's')}Z", **figures}


def as_csv(report: Report) -> str:
    """A row for each bin, in local time. A gap's counts are empty."""
    from roadside.tables.writing import table_text

    titles, columns = zip(*_columns(report), strict=True)
    return table_text(titles, zip(*columns, strict=True))


def _columns(report: Report) -> Iterator[tuple[str, list[Any]]]:
    bins = report.bins
    labels = [(label, report.traffic.labels.index(label)) for label in report.road.classes]

    def counts(column: np.ndarray) -> list[int | None]:
        return [None if gap else n for gap, n in zip(bins.is_gap, column.tolist(), strict=True)]

    yield "start", [report.local(start_s).isoformat() for start_s in bins.edges_s[:-1].tolist()]
    yield "coverage", bins.coverage.tolist()
    by_prefix = {"": bins.road} | {f"{way}_": bins.directions[way] for way in report.directions}
    for prefix, flows in by_prefix.items():
        yield f"{prefix}count", counts(flows.count)
        for label, code in labels:
            yield f"{prefix}class_{label}", counts(flows.classes[:, code])
        yield f"{prefix}mean_speed_kmh", rounded(flows.mean_speed_kmh)
        yield f"{prefix}p85_speed_kmh", rounded(flows.p85_speed_kmh)
        yield f"{prefix}free_flowing", counts(flows.free_flowing)
        yield f"{prefix}mean_headway_s", rounded(flows.mean_headway_s)
    yield "crowded", counts(bins.crowded.astype(int))
    yield "congested", [None if jam is None else int(jam) for jam in bins.congested]
    for prefix, flows in by_prefix.items():
        yield f"{prefix}heavy_share", rounded(flows.heavy_share, 4)
    yield "queue_share", bins.queue_share.tolist()
    estimates = bins.estimate_rows()
    for title, key in ("estimate", "count"), ("estimate_low", "low"), ("estimate_high", "high"):
        yield title, [row and row[key] for row in estimates]
    yield "clock_set", bins.clock_set.astype(int).tolist()
