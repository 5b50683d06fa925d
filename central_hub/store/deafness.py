"""When fusion found nodes deaf. It is kept with the windows, and outlasts their votes."""

import math
import sqlite3
from collections.abc import Sequence

from central_hub.counts.deafness import DeafSpell
from central_hub.store.bins import mark_stale, mark_stale_from

_NEXT = "SELECT min(start_s) FROM spans AS later WHERE later.start_s > {} AND later.deaf NOTNULL"


def record_deaf(db: sqlite3.Connection, start_s: int, nodes: Sequence[str] | None) -> None:
    """None is for a window with no votes. The bins that this changes are marked stale."""

    def in_force() -> list[object]:
        return [spell.nodes for spell in deaf_between(db, -math.inf, start_s, start_s + 1)]

    former, text = in_force(), None if nodes is None else " ".join(nodes)
    db.execute("UPDATE spans SET deaf = ? WHERE start_s = ? AND kept_seq IS NULL", (text, start_s))
    if in_force() != former:
        [(next_s,)] = db.execute(_NEXT.format("?"), (start_s,))
        if next_s is None:
            mark_stale_from(db, start_s)
        else:
            mark_stale(db, [(start_s, next_s)])


def deaf_between(
    db: sqlite3.Connection, layout_from_s: float, start_s: float, end_s: float
) -> list[DeafSpell]:
    """Cut to the period. What was found under an earlier layout does not hold."""
    rows = db.execute(
        f"SELECT max(start_s, :from), min(ifnull(({_NEXT.format('spans.start_s')}), :to), :to),"
        " deaf FROM spans WHERE deaf != '' AND start_s < :to AND start_s >= max(:layout, ifnull("
        " (SELECT max(start_s) FROM spans WHERE deaf != '' AND start_s <= :from), :from))",
        {"layout": layout_from_s, "from": float(start_s), "to": float(end_s)},
    )
    return [DeafSpell(a_s, b_s, nodes.split()) for a_s, b_s, nodes in rows if a_s < b_s]
