"""The tables of classes, speeds, bins, days and gaps."""

from itertools import pairwise

import numpy as np

from central_hub.counts.bin_table import rounded
from central_hub.counts.traffic import KM_PER_UNIT
from central_hub.reports.cells import UNIT_NAMES, Cell, Figure, Listing, figure
from central_hub.reports.hour_tables import hour_tables
from central_hub.reports.report import Report
from central_hub.reports.speeds import BIN_WIDTH, SpeedGroup
from central_hub.reports.summary import LESS_CERTAIN
from roadside.labels import UNKNOWN

# More than these are only in the workbook and in JSON.
MOST_LISTED_BINS = 200  # two days; of a longer report, the days are listed
MOST_LISTED_GAPS = 200
_MOST_SPEED_BINS = 10  # what fits across a page
_TAIL = 0.002  # the share of vehicles that the first and the last speed bin may gather


def for_reading(report: Report) -> dict[str, list[Listing]]:
    """What the terminal and the page show, by subject."""
    by_time = bins if len(report.bins.coverage) <= MOST_LISTED_BINS else days
    groups = [each for each in report.speeds.groups if not (each.direction and each.label)]
    subjects = {
        "classes": [classes(report)],
        "speeds": [speeds(report, groups), speed_bins(report, groups)] if groups else [],
        "hours": hour_tables(report),
        "gaps": [gaps(report, MOST_LISTED_GAPS)],
        "times": [by_time(report)],
    }
    return {name: [each for each in own if each.rows] for name, own in subjects.items()}


def classes(report: Report) -> Listing:
    columns = [report.road, *report.directions.values()]
    rows: list[list[Cell]] = [["vehicles", *(figure(flow.count) for flow in columns)]]
    for label, _ in sorted(report.road.classes.items(), key=lambda item: -item[1]):
        if report.road.classes.keys() != {UNKNOWN}:
            rows.append([label, *(figure(flow.classes.get(label, 0)) for flow in columns)])
    rows += [
        ["heavy share", *(figure(flow.heavy_share, "share") for flow in columns)],
        ["free-flowing", *(figure(flow.free_flowing or None) for flow in columns)],
        ["mean headway, s", *(figure(flow.mean_headway_s, "tenths") for flow in columns)],
    ]
    header: list[Cell] = ["", "all", *map(report.direction_name, report.directions)]
    return Listing("By class and direction", header, [row for row in rows if any(row[1:])])


def speeds(report: Report, groups: list[SpeedGroup]) -> Listing:
    header: list[Cell] = ["", "vehicles", "mean", "15th", "50th", "85th", "pace", "in pace"]
    if limit := report.study.speed_limit:
        header.append(f"over {limit:.3g}")
    rows: list[list[Cell]] = [
        [
            _group_name(report, group),
            figure(group.count),
            *(Figure(speed, "tenths") for speed in (group.mean, group.p15, group.p50, group.p85)),
            f"{group.pace_from} to {group.pace_to}",
            Figure(group.pace_share, "share"),
            figure(group.over_limit_share, "share"),
        ]
        for group in groups
    ]
    title = f"Speeds and their percentiles, {UNIT_NAMES[report.units]}"
    return Listing(title, header, [row[: len(header)] for row in rows])


def speed_bins(report: Report, groups: list[SpeedGroup]) -> Listing:
    width, shares = BIN_WIDTH, np.cumsum(groups[0].bins) / groups[0].count
    first, last = np.searchsorted(shares, [_TAIL, 1 - _TAIL]).tolist()
    cuts = list(range(first + 1, max(last, first + 1) + 1))
    joined = -(-len(cuts) // (_MOST_SPEED_BINS - 1))
    cuts = [cut for cut in cuts if cut % joined == 0]
    between = (f"{low * width}\N{EN DASH}{high * width}" for low, high in pairwise(cuts))
    header: list[Cell] = ["", f"under {cuts[0] * width}", *between, f"from {cuts[-1] * width}"]
    spans = [slice(*span) for span in pairwise([0, *cuts, None])]
    rows: list[list[Cell]] = [
        [_group_name(report, group), *(figure(sum(group.bins[span])) for span in spans)]
        for group in groups
    ]
    return Listing(f"Vehicles by speed, {UNIT_NAMES[report.units]}", header, rows)


def bins(report: Report, by_class: bool = False) -> Listing:
    table, unit = report.bins, UNIT_NAMES[report.units]
    counts = [("vehicles", table.road.count)]
    counts += [
        (report.direction_name(way), table.directions[way].count) for way in report.directions
    ]
    if by_class:
        labels = report.traffic.labels
        counts += [
            (name, table.road.classes[:, labels.index(name)]) for name in report.road.classes
        ]
    columns: list[tuple[str, list[Cell]]] = [
        ("start", list(map(report.local, table.edges_s[:-1].tolist())))
    ]
    for title, count in counts:
        columns.append((title, list(map(figure, rounded(np.where(table.is_gap, np.nan, count))))))
    if report.traffic.resolutions:
        passed = table.estimate_rows()
        columns.append(("estimate", [figure(row["count"] if row else None) for row in passed]))
        ranges = [f"{row['low']:,} to {row['high']:,}" if row else None for row in passed]
        columns.append(("90% range", [*ranges]))
    columns.append(("observed", [Figure(share, "share") for share in table.coverage.tolist()]))
    if report.speeds.road:
        road = table.road
        for title, kmh in ("mean", road.mean_speed_kmh), ("free-flow 85th", road.p85_speed_kmh):
            values = rounded(kmh / KM_PER_UNIT[report.units])
            columns.append((f"{title}, {unit}", [figure(value, "tenths") for value in values]))
    flags = table.is_gap, table.less_certain, table.queue_share > 0
    columns.append(("note", list(map(_note, *(flag.tolist() for flag in flags)))))
    rows = list(map(list, zip(*(cells for _, cells in columns), strict=True)))
    return Listing(f"Bins of {report.bin_minutes} minutes", [title for title, _ in columns], rows)


def days(report: Report) -> Listing:
    rows: list[list[Cell]] = []
    for day in report.volumes.days:
        peak: list[Cell] = [None] * 3
        if hour := day.peak_hour:
            peak = [
                Figure(hour.clock_s, "clock"),
                figure(hour.count),
                figure(hour.factor, "factor"),
            ]
        note = _note(day.count is None, day.less_certain)
        rows.append([day.date, figure(day.count), Figure(day.coverage, "share"), *peak, note])
    titles = ("day", "vehicles", "observed", "peak hour", "its vehicles", "its factor", "note")
    return Listing("Days", [*titles], rows)


def gaps(report: Report, most: int | None = None) -> Listing:
    spans, title = report.gaps.round(), "Gaps: time that was not observed"
    if most and len(spans) > most:
        title = f"The longest {most} of {len(spans):,} gaps"
        spans = spans[np.sort(np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:most])]
    rows: list[list[Cell]] = [
        [report.local(start_s), report.local(end_s), Figure(end_s - start_s, "duration")]
        for start_s, end_s in spans.tolist()
    ]
    return Listing(title, ["from", "until", "length, h:min:s"], rows)


def _group_name(report: Report, group: SpeedGroup) -> str:
    way = group.direction and report.direction_name(group.direction)
    way = "direction unknown" if way == "unknown" else way
    return ", ".join(filter(None, (way, group.label))) or "all"


def _note(is_gap: bool, less_certain: bool, has_queue: bool = False) -> str:
    if has_queue:
        return "queue"
    return "not observed" if is_gap else LESS_CERTAIN if less_certain else ""
