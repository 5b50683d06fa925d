"""What each layout of the site resolved, and the tallies that its counts were compared with."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from central_hub.counts.bin_table import WHOLE, BinTable, streams_of
from central_hub.counts.coverage import Intervals
from central_hub.counts.first_coverage import FIRST_FUSION
from central_hub.counts.resolution import Resolution, gap_of_layout, resolutions_while
from central_hub.counts.traffic import ObservedTraffic
from central_hub.store.layouts import SiteLayout
from central_hub.store.lessons import serving_lesson


def record_count_check(
    db: sqlite3.Connection,
    traffic: ObservedTraffic,
    start_s: float,
    end_s: float,
    *,
    compared_s: float,
    counted: int,
    tallied: int,
) -> None:
    """Not if the site was down for a part of the tally, which says nothing of how it counts."""
    edges_s = np.array([math.floor(start_s), math.ceil(end_s)])
    plain = [Resolution(each.gap_s, each.from_s) for each in traffic.resolutions]
    traffic = replace(traffic.within(*edges_s), resolutions=plain)
    table = BinTable(traffic, streams_of(traffic), edges_s)
    if counted and table.coverage[0] * np.ptp(edges_s) >= WHOLE * compared_s:
        estimated = round(counted * table.estimates.count[0] / table.road.count[0], 1)
        row = start_s, serving_lesson(db) or "", tallied, estimated
        db.execute("REPLACE INTO count_checks VALUES (?, ?, ?, ?)", row)


def resolutions_of(
    db: sqlite3.Connection, layout: SiteLayout, listening: Sequence[Intervals]
) -> list[Resolution]:
    """A layout takes its latest tally, unless the nodes have been taught since."""
    check = db.execute(
        "SELECT tallied, estimated FROM count_checks WHERE time_s >= ? AND time_s < ?"
        " AND lesson = ? ORDER BY time_s DESC LIMIT 1",
        (layout.from_s, layout.until_s, serving_lesson(db) or ""),
    ).fetchone()
    if layout.fusion == FIRST_FUSION:
        own = [Resolution(None)]
    else:
        own = resolutions_while(listening) or [Resolution(gap_of_layout(len(layout.site.nodes)))]
    froms_s = [layout.from_s, *(each.from_s for each in own[1:])]
    return [
        Resolution(each.gap_s, from_s, *check or ())
        for each, from_s in zip(own, froms_s, strict=True)
    ]
