"""Vehicles and bins in pages, as stored JSON.

A row takes a new, higher `change` whenever it is written, and SQLite has one writer at a time.
So a reader that continues from its last number gets the latest revision of everything.
"""

import sqlite3

from roadside.messages.resend import Record


def last_cursor(db: sqlite3.Connection, record: Record) -> int:
    query = "SELECT max(seq) FROM sqlite_sequence WHERE name = ?"
    return db.execute(query, (record,)).fetchone()[0] or 0


def changes_after(
    db: sqlite3.Connection, record: Record, cursor: int, limit: int
) -> list[tuple[int, str]]:
    query = f"SELECT change, payload FROM {record} WHERE change > ? ORDER BY change LIMIT ?"
    return db.execute(query, (cursor, limit)).fetchall()


def latest_vehicles(db: sqlite3.Connection, before_s: float, limit: int) -> list[str]:
    """Newest first."""
    query = (
        "SELECT payload FROM vehicles WHERE time_s < ? AND NOT withdrawn"
        " ORDER BY time_s DESC LIMIT ?"
    )
    return [payload for (payload,) in db.execute(query, (before_s, limit))]


def record_start_s(db: sqlite3.Connection) -> float | None:
    query = (
        "SELECT min(time_s) FROM"
        " (SELECT min(time_s) AS time_s FROM listening UNION ALL SELECT min(time_s) FROM vehicles)"
    )
    return db.execute(query).fetchone()[0]


def sum_of_bins(db: sqlite3.Connection, start_s: int, end_s: int) -> tuple[int, float]:
    """The vehicles, and the seconds observed."""
    query = (
        "SELECT ifnull(sum(count), 0), total(coverage * (end_s - start_s)) FROM bins"
        " WHERE start_s >= ? AND start_s < ?"
    )
    return db.execute(query, (start_s, end_s)).fetchone()
