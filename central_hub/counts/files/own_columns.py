"""The columns that passby adds to its own vehicle lists, so that they give the store's report.

Every row is still one vehicle. `record` is empty in most rows; in the others it holds entries such
as `observed=START/END`, with `;` between them. An entry holds for the file, whichever row has it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

import numpy as np

from central_hub.counts.classing import Classing
from central_hub.counts.coverage import merge_intervals
from central_hub.counts.local_time import offsets_s
from central_hub.counts.resolution import Resolution
from central_hub.counts.traffic import ObservedTraffic
from roadside.arrays import Flags, Floats

if TYPE_CHECKING:
    from roadside.tables.table import Table

TITLES = ("crowded", "record")
_PERIODS = {
    "observed": "observed",
    "crowded": "crowded",
    "jam": "jams",
    "no_jam": "no_jams",
    "queue": "queues",
    "interruption": "interruptions",
    "unset_clock": "unset_clock",
}
_PLAIN = " ',()"


def present(table: "Table") -> tuple[str, ...]:
    return TITLES if all(title in table for title in TITLES) else ()


def stamps(times_s: Floats, zone: tzinfo) -> list[str]:
    """Of ascending times: the zone's clock, with its UTC offset."""
    if not len(times_s):
        return []
    times_ms = (times_s * 1000).round().astype(np.int64)
    ahead_s = offsets_s(times_ms // 1000, zone)
    clocks = np.datetime_as_string((times_ms + 1000 * ahead_s).astype("M8[ms]")).tolist()
    suffixes = {
        seconds: str(timezone(timedelta(seconds=seconds))).removeprefix("UTC") or "Z"
        for seconds in np.unique(ahead_s).tolist()
    }
    return [clock + suffixes[s] for clock, s in zip(clocks, ahead_s.tolist(), strict=True)]


def entries(traffic: ObservedTraffic, zone: tzinfo) -> Iterator[tuple[float, str]]:
    """Each, with the time of the vehicles beside which it belongs."""
    if model := (classing := traffic.classing).model:
        yield -math.inf, f"model={quote(model, safe=_PLAIN)}"
        yield -math.inf, f"checked={int(classing.checked)}"
        if classing.trusted_from_s > -math.inf:
            yield -math.inf, f"trusted_from_s={classing.trusted_from_s}"
    for at, (gap_s, from_s, tallied, estimated) in enumerate(traffic.resolutions):
        # A download joins the records of many parts, so even the first needs its own time.
        from_s = from_s if at else (traffic.extent() or (from_s,))[0]
        yield -math.inf, f"resolution={gap_s or ''}/{from_s}/{tallied}/{estimated}"
    for key, field in _PERIODS.items():
        periods = getattr(traffic, field)
        starts_s, ends_s = periods.T
        for start_s, start, end in zip(
            starts_s, stamps(starts_s, zone), stamps(ends_s, zone), strict=True
        ):
            yield start_s, f"{key}={start}/{end}"


def read_crowded(table: "Table") -> Flags | bool:
    if not present(table):
        return False
    values, rows = table.categories("crowded", blanks=True)
    return np.isin(values, ["1"])[rows]


def read_record(table: "Table", traffic: ObservedTraffic) -> ObservedTraffic:
    if not present(table):
        return traffic
    cells, rows = table.categories("record", blanks=True)
    periods: dict[str, list[list[float]]] = {field: [] for field in _PERIODS.values()}
    classing, resolutions = Classing(), []
    for index, cell in enumerate(cells):
        for key, _, value in (entry.strip().partition("=") for entry in cell.split(";")):
            try:
                if key in _PERIODS:
                    start_s, end_s = map(_epoch_s, value.split("/"))
                    periods[_PERIODS[key]].append([start_s, end_s])
                elif key == "resolution":
                    resolutions.append(_resolution(value))
                elif key == "model":
                    classing = replace(classing, model=unquote(value))
                elif key == "checked":
                    classing = replace(classing, checked=value == "1")
                elif key == "trusted_from_s":
                    classing = replace(classing, trusted_from_s=float(value))
            except ValueError:
                table.refuse("record", rows == index, "is damaged", "Export the file again")
    fields: dict[str, Any] = {field: merge_intervals(own) for field, own in periods.items()}
    resolutions.sort(key=lambda each: each.from_s)
    return replace(traffic, classing=classing, resolutions=resolutions, **fields)


def states_observed(traffic: ObservedTraffic) -> bool:
    """Not if the rows that said so were deleted, which leaves most vehicles in unobserved time."""
    inside = np.diff(np.searchsorted(traffic.vehicles["time_s"], traffic.observed)).sum()
    listened = len(traffic.observed) + len(traffic.queues) + len(traffic.interruptions)
    return listened > 0 and 2 * inside >= len(traffic.vehicles)


def _resolution(text: str) -> Resolution:
    gap_s, from_s, tallied, estimated = text.split("/")
    if not all(0 <= float(number) < 1e12 for number in (gap_s or "0", tallied, estimated)):
        raise ValueError(text)
    return Resolution(
        float(gap_s) if gap_s else None, float(from_s), int(tallied), float(estimated)
    )


def _epoch_s(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
