"""Which models classed the stored vehicles, and whether a tally has checked them."""

import math
import sqlite3
from dataclasses import replace

from central_hub.counts.classing import TAUGHT, UNTAUGHT, Classing
from central_hub.store.lessons import read_progress, serving_lesson, taught_intervals


def record_check(db: sqlite3.Connection, passed: bool) -> None:
    """The latest result of `passby verify`, for the models that are in service."""
    db.execute("INSERT OR REPLACE INTO checks VALUES (?, ?)", (serving_lesson(db) or "", passed))


def latest_check(db: sqlite3.Connection) -> bool | None:
    """Whether the models in service passed it. None if they have had none."""
    query = "SELECT passed FROM checks WHERE lesson = ?"
    row = db.execute(query, (serving_lesson(db) or "",)).fetchone()
    return bool(row[0]) if row else None


def classing_between(db: sqlite3.Connection, start_s: float, end_s: float) -> Classing:
    lesson = serving_lesson(db)
    progress = read_progress(db).values() if lesson else ()
    nodes = [each for each in progress if each.serving and not each.untaught]
    # The hub does not know when a node took its model. It was after the first tally ended.
    taught_s = min((end for _, end in taught_intervals(db) if nodes), default=math.inf)
    [(starter_until_s,)] = db.execute("SELECT max(until_s) FROM first_starter")
    untaught = Classing(UNTAUGHT, _passed(db, ""))
    parts = [untaught] if start_s < taught_s else []
    if end_s > taught_s:
        taught = Classing.by_model(TAUGHT, (label for node in nodes for label in node.classes))
        parts.append(replace(taught, checked=_passed(db, lesson)))
    classing = Classing.in_turn(parts or [untaught])
    if starter_until_s is None or starter_until_s <= start_s:
        return classing
    return replace(classing, trusted_from_s=max(classing.trusted_from_s, starter_until_s))


def _passed(db: sqlite3.Connection, lesson: str | None) -> bool:
    return bool(
        db.execute("SELECT 1 FROM checks WHERE lesson = ? AND passed", (lesson,)).fetchone()
    )
