"""A report's heading and its main figures."""

from collections.abc import Iterator
from typing import NamedTuple

from central_hub.counts.traffic import KM_PER_UNIT
from central_hub.reports.cells import UNIT_NAMES, Cell, Figure, figure, text_of
from central_hub.reports.report import Report
from roadside.labels import UNKNOWN

LESS_CERTAIN = "less certain"


class Headline(NamedTuple):
    name: str
    value: Cell
    detail: str


def period_of(report: Report) -> str:
    start, end = report.local(report.start_s), report.local(report.end_s)
    return f"{start:%a %F %H:%M} to {end:%a %F %H:%M}, {report.zone}"


def headlines(report: Report) -> list[Headline]:
    observed = f"{text_of(Figure(report.whole.coverage[0], 'share'))} of the period observed"
    lines = [Headline("Vehicles", figure(report.road.count), observed)]
    if report.traffic.resolutions and (passed := report.whole.estimate_rows()[0]):
        detail = f"hidden ones included; 90% range {passed['low']:,} to {passed['high']:,}"
        lines.append(Headline("Estimated vehicles", figure(passed["count"]), detail))
    if len(queues := report.traffic.queues):
        length = Figure(float((queues[:, 1] - queues[:, 0]).sum().round()), "duration")
        lines.append(Headline("Time in queues", length, "not observed: vehicles cannot be counted"))
    lines += [*_daily(report), *_peaks(report), *_speeds(report)]
    if report.traffic.classing.model or report.road.classes.keys() - {UNKNOWN}:
        classed = f"of {report.whole.road.classed[0]:,} classed"
        detail = "the classes cannot tell" if report.road.heavy_share is None else classed
        lines.append(Headline("Heavy vehicles", figure(report.road.heavy_share, "share"), detail))
    for label, count in report.not_motor.items():
        lines.append(Headline(label, figure(count), "apart from the motor vehicles"))
    if doubtful := int((report.bins.less_certain & ~report.bins.is_gap).sum()):
        lines.append(
            Headline("Less certain bins", figure(doubtful), "crowded or jammed: may be low")
        )
    return lines


def _daily(report: Report) -> Iterator[Headline]:
    volumes, factor = report.volumes, report.study.seasonal_factor
    if not (daily := volumes.daily_traffic):
        yield Headline("Average daily traffic", None, "needs every time of day observed")
        return
    days = f"from {daily.whole_days:,} whole day{'s' * (daily.whole_days > 1)}"
    name = "AADT" if daily.is_aadt else "Average daily traffic, unadjusted"
    yield Headline(name, figure(daily.vehicles), days if daily.whole_days else "from parts of days")
    weekday, seven_day = (average.totals[24] for average in volumes.averages.values())
    if weekday is not None:
        yield Headline("Weekday average", figure(weekday), "24 hours, Monday to Friday")
    if seven_day is not None:
        yield Headline("Seven-day average", figure(seven_day), "24 hours, Monday to Sunday")
    if factor and not daily.is_aadt:
        basis = "seven-day average" if seven_day else "average daily traffic"
        yield Headline("AADT", figure(volumes.aadt(factor)), f"{factor:g} times the {basis}")


def _peaks(report: Report) -> Iterator[Headline]:
    if peak := report.volumes.peak_hour:
        when = f"from {text_of(report.local(peak.start_s))}"
        yield Headline(
            "Peak hour", figure(peak.count), when + f", {LESS_CERTAIN}" * peak.less_certain
        )
        if peak.factor:
            yield Headline("Peak hour factor", Figure(peak.factor, "factor"), "1 is an even flow")
    else:
        yield Headline("Peak hour", None, "needs a whole hour observed, with traffic")
    weekday = report.volumes.averages["weekday"]
    for name, usual in ("Morning", weekday.morning_peak), ("Evening", weekday.evening_peak):
        if usual:
            when = f"from {text_of(Figure(usual.clock_s, 'clock'))} on the average weekday"
            yield Headline(f"{name} peak", figure(usual.count), when)


def _speeds(report: Report) -> Iterator[Headline]:
    if not (speeds := report.speeds.road):
        return
    unit, of_all = UNIT_NAMES[report.units], f"of {speeds.count:,} with a speed"
    of_all += ", outside the queues" * bool(len(report.traffic.queues))
    yield Headline(f"Mean speed, {unit}", Figure(speeds.mean, "tenths"), of_all)
    yield Headline(f"85th percentile, {unit}", Figure(speeds.p85, "tenths"), of_all)
    if (free_kmh := report.whole.road.p85_speed_kmh[0]) >= 0:
        free = Figure(round(free_kmh / KM_PER_UNIT[report.units], 1), "tenths")
        yield Headline(
            f"Free-flow 85th, {unit}", free, f"of {report.road.free_flowing:,} free-flowing"
        )
    if limit := report.study.speed_limit:
        over = figure(speeds.over_limit_share, "share")
        yield Headline(f"Over the limit of {limit:.3g} {unit}", over, of_all)
