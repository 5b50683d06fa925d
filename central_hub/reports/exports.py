"""A report for programs and spreadsheets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from central_hub.counts.bin_table import iso_times, rounded
from central_hub.reports.report import Report
from central_hub.reports.volumes import Day, PeakHour


def as_object(report: Report) -> dict[str, Any]:
    """What `--json` prints."""
    volumes = report.volumes
    daily = volumes.daily_traffic
    [whole] = report.whole.rows()
    return {
        "version": 1,
        "name": report.name,
        "time_zone": str(report.zone),
        "bin_minutes": report.bin_minutes,
        **whole,
        "peak_hour": _peak_hour(volumes.peak_hour),
        "peak_hour_factor": volumes.peak_hour and volumes.peak_hour.factor,
        "average_daily_traffic": daily and round(daily.vehicles, 1),
        "whole_days": daily.whole_days if daily else 0,
        "is_aadt": bool(daily and daily.is_aadt),
        "daily_profile": volumes.profile,
        "notes": list(report.traffic.notes),
        "files": list(report.traffic.files),
        "days": list(map(_day, volumes.days)),
        "bins": list(report.bins.rows()),
    }


def _day(day: Day) -> dict[str, Any]:
    figures = {"count": day.count, "coverage": day.coverage, "peak_hour": _peak_hour(day.peak_hour)}
    return {"date": day.date.isoformat(), **figures}


def _peak_hour(peak: PeakHour | None) -> dict[str, Any] | None:
    if not peak:
        return None
    [start] = iso_times(np.array([peak.start_s]))
    figures = {"count": peak.count, "factor": peak.factor, "less_certain": peak.less_certain}
    return {"start": start, **figures}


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
    directions = bins.directions if bins.directions.keys() != {"unknown"} else {}
    by_prefix = {"": bins.road} | {f"{way}_": flows for way, flows in directions.items()}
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
