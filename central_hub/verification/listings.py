"""A verification as sentences and tables, which the terminal and the page both show."""

from datetime import timedelta

from central_hub.counts.local_time import DAY_S, QUARTER_S
from central_hub.reports.cells import Cell, Listing, figure
from central_hub.verification.results import Check, GroupResult, Measured, Verification

_NAMES = {
    "count_error": "count error",
    "found": "vehicles found",
    "classed": "right class",
    "direction": "right direction",
}
_STEADY_S = 1.0  # a smaller change is within the scatter of the times
_ZONE_S = 120  # this close to a multiple of a quarter hour, the time zone is the likely cause


def name_of(check: Check) -> str:
    return _NAMES[check.name]


def value_of(check: Check) -> str:
    return f"{check.estimate.value:{_sign(check)}.1%}"


def tolerance_of(check: Check) -> str:
    return f"{'within' if _sign(check) else 'at least'} {100 * check.tolerance:g}%"


def checks(result: Verification) -> Listing:
    rows: list[list[Cell]] = [
        [
            name_of(check),
            _interval(check.estimate, _sign(check)),
            tolerance_of(check),
            ("pass" if check.passed else "fail")
            + "; compare more to be sure" * (not check.certain),
        ]
        for check in result.checks
    ]
    return Listing("Checks", ["check", "measured", "tolerance", "result"], rows)


def details(result: Verification) -> list[Listing]:
    """Those that the two sides allow."""
    listings = [
        _groups("direction", result.directions),
        _groups("class", result.classes),
        Listing(
            "Confusion matrix",
            ["reference \\ passby", *next(iter(result.confusion.values()), ())],
            [[label, *map(figure, row.values())] for label, row in result.confusion.items()],
        ),
        _speeds(result),
    ]
    return [listing for listing in listings if listing.rows]


def bins(result: Verification) -> Listing:
    rows: list[list[Cell]] = [
        [
            each.start if _is_dated(result) else str(timedelta(seconds=each.start.timestamp())),
            figure(each.tallied),
            figure(each.counted),
            f"{each.counted - each.tallied:+,}",
            None if each.count_error is None else f"{each.count_error:+.1%}",
        ]
        for each in result.bins
    ]
    header: list[Cell] = ["from", "reference", "passby", "difference", "count error"]
    footnote = "A bin holds only the time that was compared."
    return Listing("Count error by bin", header, rows, footnote=footnote)


def _is_dated(result: Verification) -> bool:
    """A recording with no date starts in 1970."""
    return result.start.year > 1970


def period_of(result: Verification) -> str:
    compared = f"{duration(result.compared_s)} compared"
    if not _is_dated(result):
        return f"{compared}, in a recording with no date"
    form = "%H:%M %Z" if result.start.date() == result.end.date() else "%a %F %H:%M %Z"
    return f"{result.start:%a %F %H:%M} to {result.end:{form}}; {compared}"


def sentences(result: Verification) -> list[str]:
    left_out = (
        f"{result.left_out:,} of the reference's vehicles are left out: passby did not observe"
        " that time or was trained on it, or they were tallied twice."
    )
    return [_clock(result), *[left_out] * bool(result.left_out), *result.notes]


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest_s = divmod(round(seconds), 60)
    parts = (minutes // 60, "h"), (minutes % 60, "min"), (rest_s, "s")
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count)


def _clock(result: Verification) -> str:
    clock = result.clock
    if clock.set_by == "review":
        return "The reference was made by listening to this recording, so both have one clock."
    if clock.set_by == "nothing":
        if len(result.checks) == 1:
            return "The counts do not show how far out the reference's clock is, so it is trusted."
        return (
            "The reference follows the counted vehicles at no setting of its clock. Check that it"
            " is of this road and this day, and its time zone."
        )
    if max(abs(clock.ahead_s), abs(clock.ahead_at_end_s)) < _STEADY_S:
        return "The two clocks agree to a second."
    text = f"The reference's clock was {_ahead(clock.ahead_s)}"
    if abs(clock.ahead_at_end_s - clock.ahead_s) > _STEADY_S:
        text += f" at the start, and {_ahead(clock.ahead_at_end_s)} at the end"
    text += ". That was corrected."
    off_zone_s = abs((clock.ahead_s + QUARTER_S / 2) % QUARTER_S - QUARTER_S / 2)
    if off_zone_s < _ZONE_S < abs(clock.ahead_s) < DAY_S - _ZONE_S:
        text += " One of the two may be set to another time zone."
    return text


def _ahead(seconds: float) -> str:
    return f"{duration(abs(seconds))} {'behind' if seconds < 0 else 'ahead'}"


def _groups(subject: str, groups: dict[str, GroupResult]) -> Listing:
    header: list[Cell] = [subject, "reference", "passby", "count error"]
    rows: list[list[Cell]] = [
        [name, figure(each.tallied), figure(each.counted), _interval(each.count_error, "+")]
        for name, each in groups.items()
    ]
    if any(each.recall for each in groups.values()):
        header.append(f"found, with right {subject}")
        for row, each in zip(rows, groups.values(), strict=True):
            row.append(_interval(each.recall))
    return Listing(f"Count error by {subject}", header, rows)


def _speeds(result: Verification) -> Listing:
    header: list[Cell] = ["km/h", "reference", "passby", "error"]
    if not (speed := result.speed):
        return Listing("", header, [])
    error = speed.mean_error_kmh
    mean = f"{error.value:+.1f} ({error.low:+.1f} to {error.high:+.1f})"
    p85 = f"{speed.p85_kmh - speed.reference_p85_kmh:+.1f}"
    rows: list[list[Cell]] = [
        ["mean", f"{speed.reference_mean_kmh:.1f}", f"{speed.mean_kmh:.1f}", mean],
        ["85th percentile", f"{speed.reference_p85_kmh:.1f}", f"{speed.p85_kmh:.1f}", p85],
        ["one vehicle, mean absolute", None, None, f"{speed.mean_absolute_error_kmh:.1f}"],
    ]
    return Listing(f"Speed error, of {speed.count:,} vehicles", header, rows)


def _sign(check: Check) -> str:
    return "+" if check.name == "count_error" else ""


def _interval(estimate: Measured | None, sign: str = "") -> str | None:
    if estimate is None:
        return None
    return f"{estimate.value:{sign}.1%} ({estimate.low:{sign}.1%} to {estimate.high:{sign}.1%})"
