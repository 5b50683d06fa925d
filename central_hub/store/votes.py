"""Votes: the record from which all else is derived."""

import math
import sqlite3
from collections.abc import Iterable

from central_hub.store.dates import FIRST_DATE_S, date_columns
from roadside.messages.vote import Vote
from roadside.storage.database import transaction


def add_votes(db: sqlite3.Connection, votes: Iterable[Vote]) -> int:
    """Store those not stored before, and return how many they were."""
    rows = ((vote.node, vote.id, *date_columns(vote), vote.model_dump_json()) for vote in votes)
    with transaction(db):
        return db.executemany(
            "INSERT OR IGNORE INTO votes (node, id, time_s, doubtful_boot, monotonic_s, payload)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            rows,
        ).rowcount


def votes_between(
    db: sqlite3.Connection, start_s: float, end_s: float, last_seq: float = math.inf
) -> list[Vote]:
    """From `start_s` up to but not including `end_s`, in an order that arrival cannot change."""
    rows = db.execute(
        "SELECT payload FROM votes WHERE time_s >= ? AND time_s < ? AND +seq <= ?"
        " ORDER BY time_s, node, id",
        (start_s, end_s, last_seq),
    )
    return [Vote.model_validate_json(payload) for (payload,) in rows]


def times_with_votes(db: sqlite3.Connection, from_s: float) -> list[float]:
    """The time of the first and of the last vote in each minute."""
    query = (
        "SELECT min(time_s), max(time_s) FROM votes WHERE time_s >= ?"
        " GROUP BY CAST(time_s / 60 AS INTEGER)"
    )
    return [time_s for row in db.execute(query, (max(from_s, FIRST_DATE_S),)) for time_s in row]


def latest_votes(db: sqlite3.Connection, count: int) -> list[Vote]:
    """The last to arrive, newest first."""
    rows = db.execute("SELECT payload FROM votes ORDER BY seq DESC LIMIT ?", (count,))
    return [Vote.model_validate_json(payload) for (payload,) in rows]


def changes_since(db: sqlite3.Connection, seq: int, limit: int = -1) -> tuple[int, list[float]]:
    """The next cursor, and the time of each new vote. A re-dated one gives both its times."""
    rows = db.execute(
        "SELECT seq, time_s, former_time_s FROM votes WHERE seq > ? ORDER BY seq LIMIT ?",
        (seq, limit),
    ).fetchall()
    times_s = [time_s for _, *both in rows for time_s in both if time_s is not None]
    return rows[-1][0] if rows else seq, [time_s for time_s in times_s if time_s > FIRST_DATE_S]


def delete_votes(db: sqlite3.Connection, start_s: float, end_s: float) -> None:
    db.execute("DELETE FROM votes WHERE time_s >= ? AND time_s < ?", (start_s, end_s))
