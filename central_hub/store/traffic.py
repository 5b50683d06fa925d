"""Reads the vehicles of any period as columns: from packed hours, and from rows between them."""

import json
import sqlite3
from collections.abc import Iterator

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.deafness import SILENCE_REACH_S, while_hearing
from central_hub.counts.first_coverage import FIRST_FUSION, observed_by_first_fusion
from central_hub.counts.interruptions import AFTER_S, BEFORE_S
from central_hub.counts.local_time import HOUR_S
from central_hub.counts.pair_notes import with_site_pair_notes
from central_hub.counts.resolution import Resolution
from central_hub.counts.traffic import VEHICLE, ObservedTraffic, Vehicles, pack
from central_hub.store.classing import classing_between
from central_hub.store.congestion import seen_between
from central_hub.store.deafness import deaf_between
from central_hub.store.guessed_dates import guessed_between
from central_hub.store.layouts import SiteLayout, layouts_between, read_layouts
from central_hub.store.listening import listening_between
from central_hub.store.queues import uncounted_between
from central_hub.store.resolutions import resolutions_of
from central_hub.store.windows import crowded_between
from roadside.arrays import Interval
from roadside.site import Site


def read_traffic(
    db: sqlite3.Connection, site: Site, start_s: float, end_s: float
) -> ObservedTraffic:
    labels: dict[str, int] = {}
    content, codes = bytearray(), [np.empty(0, np.uint16)]
    db.execute("SAVEPOINT one_view")
    try:
        around = _with_context(db, start_s, end_s)
        for own_labels, vehicles in _pieces(db, *around):
            shared = [labels.setdefault(label, len(labels)) for label in own_labels]
            codes.append(np.array(shared, np.uint16)[vehicles["label"]])
            content += vehicles.tobytes()
        layouts = read_layouts(db, site)
        listened, resolutions = _listened_between(db, layouts, *around)
        crowded = merge_intervals(crowded_between(db, layouts, start_s, end_s))
        jams = merge_intervals(seen_between(db, start_s, end_s, congested=True))
        no_jams = merge_intervals(seen_between(db, start_s, end_s, congested=False))
        uncounted = uncounted_between(db, layouts, *around)
        unset_clock = merge_intervals(guessed_between(db, start_s, end_s))
        classing = classing_between(db, start_s, end_s)
    finally:
        db.execute("RELEASE one_view")
    vehicles = np.frombuffer(content, VEHICLE)
    vehicles["label"] = np.concatenate(codes)
    traffic = ObservedTraffic(
        list(labels),
        vehicles,
        listened,
        crowded,
        jams,
        no_jams,
        unset_clock=unset_clock,
        classing=classing,
        resolutions=resolutions,
    )
    traffic = traffic.as_counted(uncounted).within(start_s, end_s)
    return with_site_pair_notes(traffic, site.pair_lanes_m)


def pack_hour(db: sqlite3.Connection, hour: int) -> None:
    """Call it within a transaction. A change to one of the hour's vehicles drops the copy."""
    if not db.execute("SELECT 1 FROM packed_hours WHERE hour = ?", (hour,)).fetchone():
        labels, vehicles = _from_rows(db, hour * HOUR_S, (hour + 1) * HOUR_S)
        row = hour, json.dumps(labels), vehicles.tobytes()
        db.execute("INSERT INTO packed_hours VALUES (?, ?, ?)", row)


def _with_context(db: sqlite3.Connection, start_s: float, end_s: float) -> Interval:
    """What must be read to know whether the period was observed. A silence needs more."""
    from_s, until_s = start_s - SILENCE_REACH_S, end_s + SILENCE_REACH_S
    query = "SELECT {}(time_s) FROM vehicles WHERE time_s >= ? AND time_s < ? AND NOT withdrawn"
    [(last_s,)] = db.execute(query.format("max"), (float(from_s), float(start_s)))
    [(next_s,)] = db.execute(query.format("min"), (float(end_s), float(until_s)))
    return min(start_s - BEFORE_S, last_s or from_s), max(end_s + AFTER_S, next_s or until_s)


def _listened_between(
    db: sqlite3.Connection, layouts: list[SiteLayout], start_s: float, end_s: float
) -> tuple[Intervals, list[Resolution]]:
    """By the layout and the fusion of each time."""
    parts, resolutions = [merge_intervals()], []
    for layout, from_s, until_s in layouts_between(layouts, start_s, end_s):
        listening = listening_between(db, from_s, until_s)
        own = while_hearing(
            {node.id: listening.get(node.id, ()) for node in layout.site.nodes},
            deaf_between(db, layout.from_s, from_s, until_s),
        )
        is_first = layout.fusion == FIRST_FUSION
        parts += [observed_by_first_fusion(layout.site, listening)] if is_first else own
        resolutions += resolutions_of(db, layout, own)
    return merge_intervals(np.vstack(parts)), resolutions


def _pieces(
    db: sqlite3.Connection, start_s: float, end_s: float
) -> Iterator[tuple[list[str], Vehicles]]:
    packed = db.execute(
        "SELECT hour, labels, vehicles FROM packed_hours WHERE hour > ? AND hour < ? ORDER BY hour",
        (start_s / HOUR_S - 1, end_s / HOUR_S),
    )
    for hour, labels, content in packed:
        if start_s < hour * HOUR_S:
            yield _from_rows(db, start_s, hour * HOUR_S)
        yield json.loads(labels), np.frombuffer(content, VEHICLE)
        start_s = (hour + 1) * HOUR_S
    yield _from_rows(db, start_s, end_s)


def _from_rows(db: sqlite3.Connection, start_s: float, end_s: float) -> tuple[list[str], Vehicles]:
    return pack(
        db.execute(
            "SELECT time_s, label, direction, speed_kmh, crowded FROM vehicles"
            " WHERE time_s >= ? AND time_s < ? AND NOT withdrawn ORDER BY time_s",
            (start_s, end_s),
        )
    )
