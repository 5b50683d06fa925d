"""A report's figures in words and tables, for the terminal and the page alike."""

from typing import NamedTuple

from central_hub.counts.bin_table import rounded
from central_hub.reports.report import Report
from roadside.labels import HEAVY, ROLL_UP

MOST_LISTED_BINS = 200  # two days; of a longer report, the days are listed
_NOT_OBSERVED = "not observed"
_LESS_CERTAIN = "less certain"


class Headline(NamedTuple):
    name: str
    value: str | None
    detail: str


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str | None]]


def period_of(report: Report) -> str:
    start, end = report.local(report.start_s), report.local(report.end_s)
    return f"{start:%a %F %H:%M} to {end:%a %F %H:%M}, {report.zone}"


def headlines(report: Report) -> list[Headline]:
    road, volumes = report.road, report.volumes
    observed = f"{_share(report.whole.coverage[0])} of the period observed"
    lines = [Headline("Vehicles", _whole(road.count), observed)]
    if daily := volumes.daily_traffic:
        days = f"from {daily.whole_days:,} whole day{'s' * (daily.whole_days > 1)}"
        detail = days if daily.whole_days else "from parts of days"
        name = "AADT" if daily.is_aadt else "Average daily traffic, unadjusted"
        lines.append(Headline(name, _whole(daily.vehicles), detail))
    else:
        lines.append(Headline("Average daily traffic", None, "needs every time of day observed"))
    if peak := volumes.peak_hour:
        when = f"from {report.local(peak.start_s):%a %F %H:%M %Z}"
        doubt = f", {_LESS_CERTAIN}" if peak.less_certain else ""
        lines.append(Headline("Peak hour", _whole(peak.count), when + doubt))
        lines.append(Headline("Peak hour factor", f"{peak.factor:.3f}", "1 is an even flow"))
    else:
        lines.append(Headline("Peak hour", None, "needs a whole hour observed, with traffic"))
    if road.mean_speed_kmh is not None:
        of_all, of_free = f"of {len(report.speeds_kmh):,}", f"of {road.free_flowing:,} free-flowing"
        lines.append(Headline("Mean speed, km/h", _tenths(road.mean_speed_kmh), of_all))
        lines.append(Headline("85th percentile, km/h", _tenths(road.p85_speed_kmh), of_free))
    if known := sum(count for label, count in road.classes.items() if label in ROLL_UP):
        heavy = sum(count for label, count in road.classes.items() if ROLL_UP.get(label) == HEAVY)
        lines.append(Headline("Heavy vehicles", _share(heavy / known), f"of {known:,} classified"))
    if doubtful := report.bins.less_certain.sum():
        detail = "crowded or jammed: may be low"
        lines.append(Headline("Less certain bins", f"{doubtful:,}", detail))
    return lines


def listings(report: Report) -> list[Listing]:
    by_time = _bins if len(report.bins.coverage) <= MOST_LISTED_BINS else _days
    return [_directions(report), by_time(report)]


def _directions(report: Report) -> Listing:
    flows = {"all": report.road}
    if report.directions.keys() != {"unknown"}:
        flows |= {str(heading): flow for heading, flow in report.directions.items()}
    columns = flows.values()
    rows: list[list[str | None]] = [["vehicles", *(_whole(flow.count) for flow in columns)]]
    for label, _ in sorted(report.road.classes.items(), key=lambda item: -item[1]):
        rows.append([label, *(_whole(flow.classes.get(label, 0)) for flow in columns)])
    rows += [
        ["mean speed, km/h", *(_tenths(flow.mean_speed_kmh) for flow in columns)],
        ["85th percentile, km/h", *(_tenths(flow.p85_speed_kmh) for flow in columns)],
        ["free-flowing", *(_whole(flow.free_flowing or None) for flow in columns)],
        ["mean headway, s", *(_tenths(flow.mean_headway_s) for flow in columns)],
    ]
    return Listing("By class and direction", ["", *flows], [row for row in rows if any(row[1:])])


def _bins(report: Report) -> Listing:
    bins = report.bins
    mean_kmh, p85_kmh = rounded(bins.road.mean_speed_kmh), rounded(bins.road.p85_speed_kmh)
    rows = [
        [
            f"{report.local(start_s):%F %H:%M %Z}",
            None if bins.is_gap[at] else _whole(bins.road.count[at]),
            _share(bins.coverage[at]),
            _tenths(mean_kmh[at]),
            _tenths(p85_kmh[at]),
            _note(bins.is_gap[at], bins.less_certain[at]),
        ]
        for at, start_s in enumerate(bins.edges_s[:-1].tolist())
    ]
    header = ["start", "vehicles", "observed", "mean km/h", "85th km/h", "note"]
    return Listing(f"Bins of {report.bin_minutes} minutes", header, rows)


def _days(report: Report) -> Listing:
    rows = []
    for day in report.volumes.days:
        peak: list[str | None] = [None] * 3
        if hour := day.peak_hour:
            peak = [f"{report.local(hour.start_s):%H:%M}", _whole(hour.count), f"{hour.factor:.3f}"]
        note = _note(day.count is None, day.less_certain)
        rows.append([f"{day.date:%a %F}", _whole(day.count), _share(day.coverage), *peak, note])
    header = ["day", "vehicles", "observed", "peak hour", "its vehicles", "its factor", "note"]
    return Listing("Days", header, rows)


def _note(is_gap: bool, less_certain: bool) -> str:
    return _NOT_OBSERVED if is_gap else _LESS_CERTAIN if less_certain else ""


def _whole(value: float | None) -> str | None:
    return None if value is None else f"{value:,.0f}"


def _tenths(value: float | None) -> str | None:
    return None if value is None else f"{value:.1f}"


def _share(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"
