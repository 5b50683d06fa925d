"""Bins: the latest revision of each, kept permanently. A period with no bin is a gap."""

import json
import math
import sqlite3
from collections.abc import Iterable

from roadside.messages.bin import Bin


def put_bin(db: sqlite3.Connection, bin_: Bin) -> None:
    db.execute(
        "INSERT OR REPLACE INTO bins (start_s, end_s, revision, final, count, coverage, classes,"
        " payload, queue_share, estimate, crowded) VALUES (:start_s, :end_s, :revision, :final,"
        " :count, :coverage, :classes, :payload, :queue_share, :estimate, :crowded)",
        {
            **dict(bin_),
            "start_s": bin_.start.timestamp(),
            "end_s": bin_.end.timestamp(),
            "classes": json.dumps(bin_.classes),
            "payload": bin_.model_dump_json(),
            "estimate": bin_.estimate and bin_.estimate.count,
        },
    )


def bins_between(db: sqlite3.Connection, start_s: float, end_s: float) -> list[Bin]:
    """Those that start from `start_s` up to but not including `end_s`, in order of time."""
    rows = db.execute(
        "SELECT payload FROM bins WHERE start_s >= ? AND start_s < ? ORDER BY start_s",
        (start_s, end_s),
    )
    return [Bin.model_validate_json(payload) for (payload,) in rows]


def edges_around(db: sqlite3.Connection, at_s: int, usual: tuple[int, int]) -> tuple[int, int]:
    """The stored bin that holds this moment, or else as much of `usual` as no stored bin holds.

    So a new width or time zone leaves the old bins as they are, and no two bins overlap.
    """
    before = "SELECT start_s, end_s FROM bins WHERE start_s <= ? ORDER BY start_s DESC LIMIT 1"
    start_s, end_s = db.execute(before, (at_s,)).fetchone() or (usual[0], usual[0])
    if at_s < end_s:
        return start_s, end_s
    [(next_s,)] = db.execute("SELECT min(start_s) FROM bins WHERE start_s > ?", (at_s,))
    return max(usual[0], end_s), min(usual[1], next_s or usual[1])


def mark_stale(db: sqlite3.Connection, intervals: Iterable[tuple[float, float]]) -> None:
    """Mark these periods to be counted again. A trigger does the same when a vehicle changes."""
    minutes = {
        minute
        for start_s, end_s in intervals
        for minute in range(math.floor(start_s / 60), math.ceil(end_s / 60))
    }
    db.executemany("INSERT OR IGNORE INTO stale_minutes VALUES (?)", zip(minutes))


def mark_stale_from(db: sqlite3.Connection, from_s: float) -> None:
    query = "INSERT OR IGNORE INTO stale_minutes SELECT start_s / 60 FROM bins WHERE end_s > ?"
    db.execute(query, (from_s,))


def last_final_s(db: sqlite3.Connection) -> int:
    query = "SELECT end_s FROM bins WHERE final ORDER BY start_s DESC LIMIT 1"
    return (db.execute(query).fetchone() or [0])[0]


def mark_settled(db: sqlite3.Connection, until_s: float) -> None:
    db.execute(
        "INSERT OR IGNORE INTO stale_minutes"
        " SELECT start_s / 60 FROM bins WHERE NOT final AND end_s <= ?",
        (until_s,),
    )


def latest_stale_s(db: sqlite3.Connection, before_s: float) -> int | None:
    query = "SELECT max(minute) * 60 FROM stale_minutes WHERE minute < ?"
    return db.execute(query, (before_s / 60,)).fetchone()[0]


def mark_fresh(db: sqlite3.Connection, start_s: int, end_s: int) -> None:
    query = "DELETE FROM stale_minutes WHERE minute >= ? AND minute < ?"
    db.execute(query, (start_s // 60, end_s // 60))


def read_progress(db: sqlite3.Connection) -> tuple[int, int] | None:
    return db.execute("SELECT listening_seq, minute FROM binning").fetchone()


def write_progress(db: sqlite3.Connection, listening_seq: int, minute: int) -> None:
    db.execute("INSERT OR REPLACE INTO binning VALUES (1, ?, ?)", (listening_seq, minute))
