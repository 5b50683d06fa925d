"""What the centre compares its copy with: vehicles and bins, each with a time and a revision."""

import math
import sqlite3
from collections.abc import Iterator

from roadside.messages.resend import Record

_TIME_COLUMNS: dict[Record, str] = {"vehicles": "time_s", "bins": "start_s"}


def last_vehicle_s(db: sqlite3.Connection, now_s: float) -> float | None:
    query = "SELECT max(time_s) FROM vehicles WHERE time_s <= ? AND NOT withdrawn"
    return db.execute(query, (now_s,)).fetchone()[0]


def periods(
    db: sqlite3.Connection, record: Record, start_s: float, end_s: float, step_s: int
) -> Iterator[int]:
    """The start of each step, counted from the epoch, that holds something between the times."""
    column = _TIME_COLUMNS[record]
    query = f"SELECT min({column}) FROM {record} WHERE {column} >= ? AND {column} < ?"
    while (time_s := db.execute(query, (start_s, end_s)).fetchone()[0]) is not None:
        period_s = math.floor(time_s / step_s) * step_s
        yield period_s
        start_s = period_s + step_s


def revision_sum(db: sqlite3.Connection, record: Record, start_s: float, end_s: float) -> int:
    column = _TIME_COLUMNS[record]
    query = f"SELECT sum(revision) FROM {record} WHERE {column} >= ? AND {column} < ?"
    return db.execute(query, (start_s, end_s)).fetchone()[0] or 0


def payloads(db: sqlite3.Connection, record: Record, start_s: float, end_s: float) -> list[str]:
    column = _TIME_COLUMNS[record]
    query = f"SELECT payload FROM {record} WHERE {column} >= ? AND {column} < ? ORDER BY {column}"
    return [payload for (payload,) in db.execute(query, (start_s, end_s))]


def vehicles_changed(db: sqlite3.Connection, change: int) -> tuple[int, float, float] | None:
    """The next cursor, and the first and last time that a change since this one has touched."""
    query = "SELECT max(change), min(earliest_s), max(latest_s) FROM vehicles WHERE change > ?"
    row = db.execute(query, (change,)).fetchone()
    return row if row[0] else None


def latest_change(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(change) FROM vehicles").fetchone()[0] or 0
