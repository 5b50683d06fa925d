"""Lessons, how far each node has come with them, and a copy of every labelled pass."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from central_hub.store.database import transaction
from roadside.messages.teaching import MAX_PASSES, Energies, Lesson, Outcome, Progress

_MOST_WITHDRAWN = 100


class StoredLesson(NamedTuple):
    id: str
    latest_tally: str
    withdrawn: bool
    refused: bool
    time_s: float | None
    taps: int | None
    digest: str | None


def add_lesson(
    db: sqlite3.Connection,
    passes: Iterable[tuple[str, str, int, str]],
    fallbacks: Mapping[str, str],
    latest_tally: str,
    intervals_s: Iterable[tuple[float, float]],
    passed_s: Mapping[str, Sequence[Sequence[float]]],
    taps: int = 0,
) -> str:
    """Each pass is its node, vote, time and label. The intervals are those of the tallies.

    If the newest lesson teaches just the same, and no node failed at it, that one is given.
    """
    lesson, passes = secrets.token_hex(6), sorted(passes)
    digest = sha256(json.dumps([passes, fallbacks, passed_s, taps]).encode()).hexdigest()
    with transaction(db):
        newest = newest_lesson(db)
        if newest and not newest.withdrawn and newest.digest == digest:
            verdicts = {outcome.verdict for outcome in outcomes_of(db, newest.id).values()}
            if "failed" not in verdicts:
                return newest.id
        db.execute(
            "INSERT INTO lessons (id, latest_tally, fallbacks, time_s, taps, digest)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (lesson, latest_tally, json.dumps(fallbacks), time.time(), taps, digest),
        )
        rows = ((lesson, *row) for row in passes)
        db.executemany("INSERT OR IGNORE INTO lesson_passes VALUES (?, ?, ?, ?, ?)", rows)
        db.executemany("INSERT OR IGNORE INTO taught_spans VALUES (?, ?)", intervals_s)
        times = ((lesson, node, json.dumps(runs)) for node, runs in passed_s.items())
        db.executemany("INSERT INTO lesson_times VALUES (?, ?, ?)", times)
    return lesson


def read_lessons(db: sqlite3.Connection, limit: int = -1) -> list[StoredLesson]:
    """Newest first."""
    query = f"SELECT {', '.join(StoredLesson._fields)} FROM lessons ORDER BY number DESC LIMIT ?"
    return [StoredLesson(*row) for row in db.execute(query, (limit,))]


def newest_lesson(db: sqlite3.Connection) -> StoredLesson | None:
    return next(iter(read_lessons(db, 1)), None)


def lesson_due(db: sqlite3.Connection, node: str) -> str | None:
    """The newest lesson or, if that is withdrawn, the one whose model the node had before.

    The node has that model, so it does not train. Only a new board must make it again.
    """
    row = db.execute(
        "SELECT id FROM lessons WHERE NOT withdrawn AND (number = (SELECT max(number) FROM lessons)"
        " OR id IN (SELECT lesson FROM lesson_outcomes"
        " WHERE node = ? AND json_extract(outcome, '$.verdict') = 'taken')) ORDER BY number DESC",
        (node,),
    ).fetchone()
    return row[0] if row else None


def serving_lesson(db: sqlite3.Connection) -> str | None:
    """The newest one that is not withdrawn, and whose model some node uses."""
    row = db.execute(
        "SELECT id FROM lessons WHERE NOT withdrawn AND id IN"
        " (SELECT json_extract(payload, '$.serving.lesson') FROM node_progress)"
        " ORDER BY number DESC"
    ).fetchone()
    return row[0] if row else None


def withdrawn_lessons(db: sqlite3.Connection) -> tuple[str, ...]:
    rows = db.execute(
        "SELECT id FROM lessons WHERE withdrawn ORDER BY number DESC LIMIT ?", (_MOST_WITHDRAWN,)
    )
    return tuple(lesson for (lesson,) in rows)


def withdraw_since(db: sqlite3.Connection, lesson: str) -> None:
    first = "SELECT number FROM lessons WHERE id = ?"
    db.execute(f"UPDATE lessons SET withdrawn = 1 WHERE number >= ({first})", (lesson,))


def mark_refused(db: sqlite3.Connection, lesson: str) -> None:
    db.execute("UPDATE lessons SET withdrawn = 1, refused = 1 WHERE id = ?", (lesson,))


def lesson_for(db: sqlite3.Connection, lesson: str | None, node: str) -> Lesson:
    passes: dict[str, dict[str, int]] = {}
    for label, vote, time_s in db.execute(
        "SELECT label, vote, time_s FROM lesson_passes WHERE lesson = ? AND node = ?",
        (lesson, node),
    ):
        passes.setdefault(label, {})[vote] = time_s
    row = db.execute("SELECT fallbacks FROM lessons WHERE id = ?", (lesson,)).fetchone()
    query = "SELECT passed_s FROM lesson_times WHERE lesson = ? AND node = ?"
    times = db.execute(query, (lesson, node)).fetchone()
    return Lesson(
        node=node,
        id=lesson,
        passes=passes,
        fallbacks=json.loads(row[0]) if row else {},
        passed_s=json.loads(times[0]) if times else (),
        withdrawn=withdrawn_lessons(db),
    )


def taught_intervals(db: sqlite3.Connection) -> list[tuple[float, float]]:
    return db.execute("SELECT start_s, end_s FROM taught_spans").fetchall()


def uncopied_votes(db: sqlite3.Connection, lesson: str | None, node: str) -> tuple[str, ...]:
    """One message of the lesson's passes that the node has not yet sent."""
    rows = db.execute(
        "SELECT vote FROM lesson_passes p WHERE lesson = ? AND node = ? AND NOT EXISTS"
        " (SELECT 1 FROM labelled_energies e WHERE e.node = p.node AND e.vote = p.vote) LIMIT ?",
        (lesson, node, MAX_PASSES),
    )
    return tuple(vote for (vote,) in rows)


def keep_energies(db: sqlite3.Connection, node: str, energies: Energies) -> int:
    """Only those of labelled passes. Returns how many were new."""
    with transaction(db):
        return db.executemany(
            "INSERT OR IGNORE INTO labelled_energies SELECT node, vote, ? FROM lesson_passes"
            " WHERE lesson IN (SELECT id FROM lessons) AND node = ? AND vote = ? LIMIT 1",
            ((packed, node, vote) for vote, packed in energies.items()),
        ).rowcount


def read_energies(db: sqlite3.Connection, node: str, votes: Iterable[str]) -> Energies:
    query = "SELECT max(energies) FROM labelled_energies WHERE node = ? AND vote = ?"
    return {vote: db.execute(query, (node, vote)).fetchone()[0] for vote in votes}


def put_progress(db: sqlite3.Connection, progress: Progress) -> None:
    row = progress.node, progress.model_dump_json()
    db.execute("INSERT OR REPLACE INTO node_progress VALUES (?, ?)", row)
    for outcome in filter(None, (progress.outcome, progress.serving)):
        result = outcome.lesson, progress.node, outcome.model_dump_json()
        db.execute("INSERT OR REPLACE INTO lesson_outcomes VALUES (?, ?, ?)", result)


def outcomes_of(db: sqlite3.Connection, lesson: str) -> dict[str, Outcome]:
    """By node, for those that have finished it."""
    rows = db.execute("SELECT node, outcome FROM lesson_outcomes WHERE lesson = ?", (lesson,))
    return {node: Outcome.model_validate_json(outcome) for node, outcome in rows}


def read_progress(db: sqlite3.Connection) -> dict[str, Progress]:
    rows = db.execute("SELECT node, payload FROM node_progress")
    return {node: Progress.model_validate_json(payload) for node, payload in rows}
