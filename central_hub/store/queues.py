"""When the nodes heard that the site could not be counted, by the layout of each time."""

import sqlite3
from collections.abc import Iterable

from central_hub.counts.interruptions import Uncounted
from central_hub.counts.queues import site_spells
from central_hub.store.layouts import SiteLayout, layouts_between
from central_hub.store.listening import MASKED, QUEUE, listening_between
from roadside.arrays import Interval, QueueSpell


def uncounted_between(
    db: sqlite3.Connection, layouts: Iterable[SiteLayout], start_s: float, end_s: float
) -> Uncounted:
    spells: list[QueueSpell] = []
    for layout, from_s, until_s in layouts_between(layouts, start_s, end_s):
        heard: dict[str, list[QueueSpell]] = {node.id: [] for node in layout.site.nodes}
        for kind in QUEUE, MASKED:
            for node, own in listening_between(db, from_s, until_s, kind).items():
                heard.get(node, []).extend((*row, kind == QUEUE) for row in own)
        if not any(heard.values()):
            continue
        listening: dict[str, list[Interval]] = {node: [] for node in heard}
        for span in Uncounted.of(row for own in heard.values() for row in own).all.tolist():
            for node, own in listening_between(db, *span).items():
                listening.get(node, []).extend(own)
        spells += site_spells(layout.site, heard, listening)
    return Uncounted.of(spells)
