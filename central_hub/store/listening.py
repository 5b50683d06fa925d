"""When each node was listening, as the node itself reports it."""

import sqlite3
from collections.abc import Iterable

from central_hub.store.dates import FIRST_DATE_S, date_columns
from roadside.arrays import Interval
from roadside.messages.listening import LONGEST_INTERVAL_S, Listening
from roadside.storage.database import transaction

PLAIN, QUEUE, MASKED = range(3)  # the column `queue`


def add_listening(
    db: sqlite3.Connection, intervals: Iterable[Listening], hold_s: float = 0.0
) -> None:
    """An interval only ever grows, so a late or repeated report changes nothing.

    The fusion windows that start within `hold_s` of the new time are fused again.
    """
    intervals = list(intervals)
    rows = (
        (one.node, one.span, *date_columns(one), one.duration_s, _kind(one)) for one in intervals
    )
    with transaction(db):
        db.executemany(
            "UPDATE spans SET stale = 1 WHERE start_s BETWEEN ? AND ? AND summary IS NOT NULL",
            [(first - hold_s, last + hold_s) for first, last in _newly_covered(db, intervals)],
        )
        db.executemany(
            "INSERT INTO listening (node, id, time_s, doubtful_boot, monotonic_s, duration_s,"
            " queue) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET duration_s = excluded.duration_s, seq = excluded.seq"
            " WHERE excluded.duration_s > duration_s",
            rows,
        )


def _kind(interval: Listening) -> int:
    return QUEUE if interval.queue else MASKED if interval.masked else PLAIN


def _newly_covered(db: sqlite3.Connection, intervals: Iterable[Listening]) -> list[Interval]:
    """The times that these reports add to the stored ones."""
    query = "SELECT coalesce(max(duration_s), 0) FROM listening WHERE node = ? AND id = ?"
    added = []
    for each in intervals:
        [(stored_s,)] = db.execute(query, (each.node, each.span))
        if each.duration_s > stored_s:
            start_s = each.time.timestamp()
            added.append((start_s + stored_s, start_s + each.duration_s))
    return added


def listening_between(
    db: sqlite3.Connection, start_s: float, end_s: float, kind: int = PLAIN
) -> dict[str, list[Interval]]:
    """For each node that listened at all: its intervals, cut to the period. They may overlap."""
    rows = db.execute(
        "SELECT node, max(time_s, :from), min(time_s + duration_s, :to) FROM listening"
        " WHERE time_s >= :earliest AND time_s < :to AND time_s + duration_s > :from"
        " AND queue = :kind ORDER BY time_s",
        {
            "earliest": max(start_s - LONGEST_INTERVAL_S, FIRST_DATE_S),
            "from": float(start_s),
            "to": float(end_s),
            "kind": kind,
        },
    )
    by_node: dict[str, list[Interval]] = {}
    for row in rows:
        by_node.setdefault(row[0], []).append(row[1:])
    return by_node


def changes_since(
    db: sqlite3.Connection, seq: int, only_uncounted: bool = False
) -> tuple[int, list[Interval]]:
    """The next cursor, and each new or longer interval. A re-dated one is given at both times."""
    which = "INDEXED BY listening_queues WHERE queue AND" if only_uncounted else "WHERE"
    rows = db.execute(
        f"SELECT seq, duration_s, time_s, former_time_s FROM listening {which} seq > ? ORDER BY 1",
        (seq,),
    ).fetchall()
    changed = [(t_s, t_s + for_s) for _, for_s, *both in rows for t_s in both if t_s is not None]
    return rows[-1][0] if rows else seq, [one for one in changed if one[0] > FIRST_DATE_S]
