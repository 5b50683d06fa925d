"""Teaching running nodes. It works through the hub's store, so it needs no broker."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass

from central_hub.store.database import open_store
from central_hub.teaching import lessons
from central_hub.teaching.history import LessonRow, lesson_rows, roll_back
from central_hub.teaching.next_step import next_step
from central_hub.teaching.overview import NodeRow, node_rows, tally_overview
from passby.offline.feedback import Feedback
from roadside.site import Site

_POLL_S = 0.25


@dataclass(frozen=True)
class TeachingState:
    done: str  # what this call asked of the nodes
    succeeded: bool
    nodes: list[NodeRow]
    lessons: list[LessonRow]
    next_step: str


def teaching_status(site: Site) -> TeachingState:
    with closing(open_store(site, create=False)) as db:
        return _state(db, site, "", True, node_rows(db, site))


def teach(site: Site, wait_s: float, feedback: Feedback) -> TeachingState:
    with closing(open_store(site, create=False)) as db:
        lesson = lessons.teach(db, site)
        rows = _wait_for_nodes(db, site, wait_s, feedback)
        lessons.raise_if_refused(db, lesson.id)
        trained = all(row.verdict in ("taken", "no_better") for row in rows)
        return _state(db, site, lesson.words, trained, rows)


def undo(site: Site, lesson: str | None, wait_s: float, feedback: Feedback) -> TeachingState:
    """That lesson and all after it, or else the last change."""
    with closing(open_store(site, create=False)) as db:
        done = roll_back(db, site, lesson)
        rows = _wait_for_nodes(db, site, wait_s, feedback)
        return _state(db, site, done, not any(row.busy for row in rows), rows)


def _wait_for_nodes(
    db: sqlite3.Connection, site: Site, wait_s: float, feedback: Feedback
) -> list[NodeRow]:
    deadline_s = time.monotonic() + wait_s
    while True:
        rows = node_rows(db, site)
        busy = sum(row.busy for row in rows)
        if not busy or time.monotonic() >= deadline_s:
            return rows
        feedback.progress(1 - busy / len(rows))
        time.sleep(_POLL_S)


def _state(
    db: sqlite3.Connection, site: Site, done: str, succeeded: bool, rows: list[NodeRow]
) -> TeachingState:
    step = next_step(db, tally_overview(db, site), rows)
    return TeachingState(done, succeeded, rows, lesson_rows(db, site), step)
