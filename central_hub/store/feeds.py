"""Vehicles and bins as the page and subscribers read them: by cursor, by period, and as totals.

A row takes a new, higher `change` whenever it is written, and SQLite has one writer at a time.
So a reader that continues from its last number gets the latest revision of everything.
"""

import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from central_hub.store.dates import FIRST_DATE_S
from roadside.messages.resend import Record

_TIME_COLUMNS: dict[Record, str] = {"vehicles": "time_s", "bins": "start_s", "alerts": "time_s"}


def last_vehicle_s(db: sqlite3.Connection, now_s: float) -> float | None:
    query = "SELECT max(time_s) FROM vehicles WHERE time_s <= ? AND NOT withdrawn"
    return db.execute(query, (now_s,)).fetchone()[0]


def last_listened_s(db: sqlite3.Connection, node: str, now_s: float) -> float | None:
    query = "SELECT max(time_s + duration_s) FROM listening WHERE node = ? AND time_s <= ?"
    return db.execute(query, (node, now_s)).fetchone()[0]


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
    revision = "json_extract(payload, '$.revision')" if record == "alerts" else "revision"
    query = f"SELECT sum({revision}) FROM {record} WHERE {column} >= ? AND {column} < ?"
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


def last_cursor(db: sqlite3.Connection, record: Record) -> int:
    query = "SELECT max(seq) FROM sqlite_sequence WHERE name = ?"
    return db.execute(query, (record,)).fetchone()[0] or 0


def changes_after(
    db: sqlite3.Connection,
    record: Record,
    cursor: int,
    limit: int,
    period_s: tuple[float, float] | None = None,
) -> list[tuple[int, str]]:
    if period_s is None:
        query = f"SELECT change, payload FROM {record} WHERE change > ? ORDER BY change LIMIT ?"
        return db.execute(query, (cursor, limit)).fetchall()
    # The index of times holds `change`, so only the page's own rows are read.
    column = _TIME_COLUMNS[record]
    query = (
        f"SELECT change, payload FROM {record} WHERE change IN (SELECT change FROM {record}"
        f" WHERE {column} >= ? AND {column} < ? AND +change > ? ORDER BY +change LIMIT ?)"
        " ORDER BY change"
    )
    return db.execute(query, (*period_s, cursor, limit)).fetchall()


def latest_vehicles(db: sqlite3.Connection, before_s: float, limit: int) -> list[str]:
    """Newest first."""
    query = (
        "SELECT payload FROM vehicles WHERE time_s < ? AND NOT withdrawn"
        " ORDER BY time_s DESC LIMIT ?"
    )
    return [payload for (payload,) in db.execute(query, (before_s, limit))]


def record_start_s(db: sqlite3.Connection) -> float | None:
    query = (
        "SELECT min(time_s) FROM (SELECT min(time_s) AS time_s FROM listening WHERE time_s > ?"
        " UNION ALL SELECT min(time_s) FROM vehicles)"
    )
    return db.execute(query, (FIRST_DATE_S,)).fetchone()[0]


class BinTotals(NamedTuple):
    heard: int
    observed_s: float
    queue_s: float
    estimated: int | None  # None unless every bin with a vehicle has an estimate
    crowded: int  # the vehicles in crowded bins


def sum_of_bins(db: sqlite3.Connection, start_s: int, end_s: int) -> BinTotals:
    query = (
        "SELECT ifnull(sum(count), 0), total(coverage * (end_s - start_s)),"
        " total(queue_share * (end_s - start_s)),"
        " iif(max(count AND estimate IS NULL), NULL, sum(estimate)),"
        " ifnull(sum(count * crowded), 0)"
        " FROM bins WHERE start_s >= ? AND start_s < ?"
    )
    return BinTotals(*db.execute(query, (start_s, end_s)).fetchone())
