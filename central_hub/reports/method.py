"""How the figures were made, in sentences."""

import math
from collections.abc import Iterator

import numpy as np

from central_hub.counts.bin_table import FREE_HEADWAY_S, WHOLE
from central_hub.counts.classing import UNTAUGHT
from central_hub.reports.cells import UNIT_NAMES
from central_hub.reports.report import Report
from central_hub.reports.slots import USABLE
from central_hub.reports.speeds import PACE_WIDTH
from roadside.labels import UNKNOWN, kind_of

TITLE = "How the figures were made"
_QUEUES = "Vehicles in a queue cannot be counted by sound, so that time is not observed."
_INTERRUPTIONS = (
    "For {:,} minutes, a steady flow had suddenly stopped or noise hid it, or a whole day"
    " was silent. The road may have been closed or have held a silent queue, or a microphone may"
    " have been deaf. That time is not observed."
)
_UNSET_CLOCK = (
    "From {:%F %H:%M} to {:%F %H:%M}, the hub's clock was not set{}. Those dates and hours"
    " of day may be too early, by as long as the hub was off. Their bins have `clock_set` false."
)
_SCALED = "It has no speed. Figures that are scaled up over it assume the flow heard beside it."


def notes(report: Report) -> list[str]:
    """What is particular to this report's source."""
    uncounted = [_QUEUES] * bool(len(report.traffic.queues))
    if minutes := math.ceil(np.diff(report.traffic.interruptions).sum() / 60):
        uncounted.append(_INTERRUPTIONS.format(minutes))
    uncounted = [f"{note} {_SCALED}" for note in uncounted]
    others = *uncounted, *_estimates(report), *_classes(report)
    return [*report.traffic.notes, *_dates(report), *others]


def rules(report: Report) -> Iterator[str]:
    """What holds for every report."""
    yield "Counts are of motor vehicles, as detected. Time that was not observed has no count."
    yield (
        f"Hours, totals and averages scale up an interval that was at least {USABLE:.0%} observed,"
        " and are left empty if they need one with less. In the weekday and seven-day averages,"
        " each day of the week weighs the same, and a gap is filled from the other weekdays, or the"
        " other day of the weekend."
    )
    yield (
        f"A peak hour is the busiest 60 minutes whose intervals were each at least {WHOLE:.0%}"
        " observed. Its factor is its count over four times its busiest quarter hour. A morning"
        " peak starts before noon. A day that may have missed its peak has none."
    )
    if report.speeds.road:
        yield (
            f"The pace is the range of {PACE_WIDTH[report.units]} {UNIT_NAMES[report.units]} that"
            " holds the most vehicles. A range includes its lower end, but not its upper. A"
            f" free-flowing vehicle is {FREE_HEADWAY_S:g} s or more behind the one in front."
        )


def labels_left_out(report: Report) -> list[str]:
    """Those that are not known to be light or heavy."""
    counts = report.whole.road.classes[0].tolist()
    heard = (label for label, count in zip(report.traffic.labels, counts, strict=True) if count)
    return sorted(label for label in heard if not kind_of(label))


def _dates(report: Report) -> Iterator[str]:
    if len(unset := report.traffic.unset_clock):
        first, last = report.local(unset[0, 0]), report.local(unset[-1, 1])
        yield _UNSET_CLOCK.format(first, last, " for some of the period" * (len(unset) > 1))


def _estimates(report: Report) -> Iterator[str]:
    if not (resolutions := report.traffic.resolutions):
        return
    if not report.whole.estimates.is_known[0]:
        yield (
            "It is not known how many vehicles were hidden in some of this time, as when release"
            " 0.1.0 counted. It has no estimate, and its volumes are as heard, so they are low."
        )
    if resolutions[-1].gap_s is not None:
        tallied = resolutions[-1].tallied
        basis = f"A tally of {tallied:,} vehicles has" if tallied else "No tally has"
        yield (
            "Counts are as heard. Hours, peaks, totals and averages use the estimate, which adds"
            f" the vehicles that hid behind others. {basis} corrected it."
        )


def _classes(report: Report) -> Iterator[str]:
    classing, left_out = report.traffic.classing, labels_left_out(report)
    if classing.model:
        how = ", which compares each pass with others at the site" * (classing.model == UNTAUGHT)
        checked = "It passed a check" if classing.checked else "It has not passed a check"
        yield f"The vehicles were classed by {classing.model}{how}. {checked} against a tally."
    elif report.whole.road.classed[0] or set(left_out) - {UNKNOWN}:
        yield "The classes are those of the source. It does not say whether a tally checked them."
    else:
        yield "The source gives no classes."
        return
    if math.isinf(classing.trusted_from_s) and classing.trusted_from_s > 0:
        yield "That model cannot tell heavy vehicles from light ones, so there is no heavy share."
    elif classing.trusted_from_s > report.start_s:
        yield (
            f"Until {report.local(classing.trusted_from_s):%F %H:%M}, the classes came from a"
            " model that cannot tell heavy vehicles, such as the starter of release 0.1.0. The"
            " heavy share leaves that time out."
        )
    if left_out:
        names = ", ".join(map(repr, left_out))
        yield f"The heavy share leaves out labels not known to be light or heavy: {names}."
