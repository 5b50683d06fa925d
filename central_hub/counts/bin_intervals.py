"""The intervals of `ObservedTraffic` as bins carry them, for the centre's reports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.traffic import ObservedTraffic
from roadside.arrays import Interval

_NAMES = [field.name for field in fields(ObservedTraffic) if field.type is Intervals]


def intervals_in_bin(
    traffic: ObservedTraffic, start_s: int, end_s: int
) -> dict[str, list[Interval]]:
    """In seconds after the start. A kind of interval that does not occur is left out."""
    spans = {}
    for name in _NAMES:
        rows = (getattr(traffic, name).clip(start_s, end_s) - start_s).round(3).tolist()
        if own := [(from_s, until_s) for from_s, until_s in rows if from_s < until_s]:
            spans[name] = own
    return spans


def join_intervals(
    bins: Iterable[tuple[float, Mapping[str, Sequence[Interval]]]],
) -> dict[str, Any]:
    """From each bin's start and intervals, the fields of `ObservedTraffic` that hold them."""
    rows: dict[str, list[Interval]] = {name: [] for name in _NAMES}
    for start_s, spans in bins:
        for name in spans.keys() & rows.keys():
            rows[name] += [(start_s + from_s, start_s + until_s) for from_s, until_s in spans[name]]
    return {name: merge_intervals(own) for name, own in rows.items()}
