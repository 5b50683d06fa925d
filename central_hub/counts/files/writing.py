"""A vehicle list, with the record of when the road was observed."""

import math
from collections.abc import Iterable, Iterator
from datetime import tzinfo

import numpy as np

from central_hub.counts.files import own_columns
from central_hub.counts.traffic import ObservedTraffic
from roadside.labels import BACKGROUND
from roadside.tables.writing import table_text

_TITLES = ("time", "label", "speed_kmh", "direction", *own_columns.TITLES)
_ROWS_AT_ONCE = 20_000


def vehicle_csv(parts: Iterable[ObservedTraffic], zone: tzinfo) -> Iterator[bytes]:
    """In pieces. A list of no vehicles has one row of `background`, to hold its record."""
    yield table_text(_TITLES, ()).encode()
    waiting: list[tuple[float, str]] = []  # entries of parts that had no vehicle to hold them
    last: ObservedTraffic | None = None  # written late, in case such parts follow it
    for part in parts:
        if len(part.vehicles):
            if last:
                yield from _rows(last, waiting, zone)
                waiting = []
            last = part
        waiting += own_columns.entries(part, zone)
    if last:
        yield from _rows(last, waiting, zone)
    elif times_s := [time_s for time_s, _ in waiting if math.isfinite(time_s)]:
        row = min(times_s), BACKGROUND, None, None, False
        yield from _rows(ObservedTraffic.of([row], ()), waiting, zone)


def _rows(
    traffic: ObservedTraffic, entries: list[tuple[float, str]], zone: tzinfo
) -> Iterator[bytes]:
    vehicles = traffic.vehicles
    rows = np.searchsorted(vehicles["time_s"], [time_s for time_s, _ in entries])
    by_row: dict[int, dict[str, None]] = {}
    for row, (_, entry) in zip(rows.clip(0, len(vehicles) - 1).tolist(), entries, strict=True):
        by_row.setdefault(row, {})[entry] = None
    records = np.full(len(vehicles), "\r\n", object)
    for row, own in by_row.items():
        records[row] = table_text(None, [["; ".join(own)]])
    # Only text can need escaping, so that is done once for each, not for each row.
    labels = list(map(_cell, traffic.labels))
    directions = [*map(_cell, traffic.direction_names), ""]
    for first in range(0, len(vehicles), _ROWS_AT_ONCE):
        part = vehicles[first : first + _ROWS_AT_ONCE]
        speeds_kmh, speed_codes = np.unique(part["speed_kmh"], return_inverse=True)
        speeds = ["" if math.isnan(kmh) else str(round(kmh, 6)) for kmh in speeds_kmh.tolist()]
        cells = zip(
            own_columns.stamps(part["time_s"], zone),
            np.array(labels, object).take(part["label"]).tolist(),
            np.array(speeds, object).take(speed_codes).tolist(),
            np.array(directions, object).take(part["heading"]).tolist(),
            np.array(["", "1"], object).take(part["crowded"]).tolist(),
            records[first : first + _ROWS_AT_ONCE].tolist(),
            strict=True,
        )
        yield "".join(map(",".join, cells)).encode()


def _cell(text: str) -> str:
    return table_text(None, [[text]]).removesuffix("\r\n")
