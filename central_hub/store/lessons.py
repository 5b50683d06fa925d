"""Lessons, how far each node has come with them, and a copy of every labelled pass."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from central_hub.store.database import transaction
from roadside.messages.teaching import MAX_PASSES, Energies, Lesson, Progress

_MOST_WITHDRAWN = 100


def add_lesson(
    db: sqlite3.Connection,
    passes: Iterable[tuple[str, str, int, str]],
    fallbacks: Mapping[str, str],
    latest_tally: str,
    intervals_s: Iterable[tuple[float, float]],
    passed_s: Mapping[str, Sequence[Sequence[float]]],
) -> str:
    """Each pass is its node, vote, time and label. The intervals are those of the tallies."""
    lesson = secrets.token_hex(6)
    with transaction(db):
        db.execute(
            "INSERT INTO lessons (id, latest_tally, fallbacks) VALUES (?, ?, ?)",
            (lesson, latest_tally, json.dumps(fallbacks)),
        )
        rows = ((lesson, *row) for row in passes)
        db.executemany("INSERT OR IGNORE INTO lesson_passes VALUES (?, ?, ?, ?, ?)", rows)
        db.executemany("INSERT OR IGNORE INTO taught_spans VALUES (?, ?)", intervals_s)
        times = ((lesson, node, json.dumps(runs)) for node, runs in passed_s.items())
        db.executemany("INSERT INTO lesson_times VALUES (?, ?, ?)", times)
    return lesson


def current_lesson(db: sqlite3.Connection) -> str | None:
    row = db.execute("SELECT id FROM lessons WHERE NOT withdrawn ORDER BY number DESC").fetchone()
    return row[0] if row else None


def withdrawn_lessons(db: sqlite3.Connection) -> tuple[str, ...]:
    rows = db.execute(
        "SELECT id FROM lessons WHERE withdrawn ORDER BY number DESC LIMIT ?", (_MOST_WITHDRAWN,)
    )
    return tuple(lesson for (lesson,) in rows)


def withdraw_since(db: sqlite3.Connection, lesson: str) -> None:
    first = "SELECT number FROM lessons WHERE id = ?"
    db.execute(f"UPDATE lessons SET withdrawn = 1 WHERE number >= ({first})", (lesson,))


def lesson_order(db: sqlite3.Connection) -> list[str]:
    """Those that are not withdrawn, oldest first."""
    rows = db.execute("SELECT id FROM lessons WHERE NOT withdrawn ORDER BY number")
    return [lesson for (lesson,) in rows]


def latest_tally_of(db: sqlite3.Connection, lesson: str) -> str:
    return db.execute("SELECT latest_tally FROM lessons WHERE id = ?", (lesson,)).fetchone()[0]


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


def read_progress(db: sqlite3.Connection) -> dict[str, Progress]:
    rows = db.execute("SELECT node, payload FROM node_progress")
    return {node: Progress.model_validate_json(payload) for node, payload in rows}
