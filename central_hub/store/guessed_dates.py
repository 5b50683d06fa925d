"""The nodes' boots that were dated by a hub whose own clock was not set."""

import math
import sqlite3

from central_hub.store.bins import mark_stale
from central_hub.store.dates import FIRST_DATE_S
from roadside.arrays import Interval
from roadside.messages.listening import LONGEST_INTERVAL_S
from roadside.storage.database import transaction

_IS_GUESSED = "(node, doubtful_boot) IN (SELECT node, boot FROM guessed_boots)"


def set_guessed(db: sqlite3.Connection, node: str, boot: str, is_guess: bool) -> None:
    """It writes only when this is news."""
    key, which = (node, boot), "guessed_boots WHERE node = ? AND boot = ?"
    if is_guess == bool(db.execute(f"SELECT 1 FROM {which}", key).fetchall()):
        return
    with transaction(db):
        before = set(guessed_between(db, FIRST_DATE_S, math.inf))
        change = "INSERT INTO guessed_boots VALUES (?, ?)" if is_guess else f"DELETE FROM {which}"
        db.execute(change, key)
        mark_stale(db, before.symmetric_difference(guessed_between(db, FIRST_DATE_S, math.inf)))


def guessed_between(db: sqlite3.Connection, start_s: float, end_s: float) -> list[Interval]:
    """The listening with such dates that reaches into the period."""
    return db.execute(
        "SELECT time_s, time_s + duration_s FROM listening"
        " WHERE EXISTS (SELECT 1 FROM guessed_boots) AND time_s >= ? AND time_s < ?"
        f" AND {_IS_GUESSED}",
        (float(start_s - LONGEST_INTERVAL_S), float(end_s)),
    ).fetchall()


def keep_known_dates(db: sqlite3.Connection) -> None:
    """When the hub has lost the time. Its nodes will follow it, but the past must stay."""
    with transaction(db):
        for table in "votes", "listening":
            db.execute(
                f"UPDATE {table} SET doubtful_boot = NULL"
                f" WHERE doubtful_boot IS NOT NULL AND +time_s > ? AND NOT {_IS_GUESSED}",
                (FIRST_DATE_S,),
            )
