"""When the site had a queue, by the layout of each time."""

import sqlite3

import numpy as np

from central_hub.counts.coverage import Interval, Intervals, merge_intervals
from central_hub.counts.queues import site_queues
from central_hub.store.layouts import layouts_between, read_layouts
from central_hub.store.listening import listening_between
from roadside.site import Site


def queues_between(db: sqlite3.Connection, site: Site, start_s: float, end_s: float) -> Intervals:
    parts = [np.empty((0, 2))]
    for layout, from_s, until_s in layouts_between(read_layouts(db, site), start_s, end_s):
        nodes = {node.id for node in layout.site.nodes}
        heard = _of(nodes, listening_between(db, from_s, until_s, in_queue=True))
        listening: dict[str, list[Interval]] = {node: [] for node in nodes}
        for span in merge_intervals([row for own in heard.values() for row in own]).tolist():
            for node, own in _of(nodes, listening_between(db, *span)).items():
                listening[node] += own
        parts.append(site_queues(layout.site, heard, listening))
    return merge_intervals(np.vstack(parts))


def queue_changes_since(db: sqlite3.Connection, seq: int) -> tuple[int, list[Interval]]:
    """The next cursor, and the time of each new or longer report, before and after re-dating."""
    rows = db.execute(
        "SELECT seq, duration_s, time_s, ifnull(former_time_s, time_s) FROM listening"
        " INDEXED BY listening_queues WHERE queue AND seq > ?",
        (seq,),
    ).fetchall()
    changed = [(time_s, time_s + for_s) for _, for_s, *both in rows for time_s in both]
    return max((row[0] for row in rows), default=seq), changed


def _of(nodes: set[str], by_node: dict[str, list[Interval]]) -> dict[str, list[Interval]]:
    return {node: own for node, own in by_node.items() if node in nodes}
