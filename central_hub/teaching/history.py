"""What each lesson did to the nodes' models, and undoing that."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from central_hub.store import lessons
from central_hub.store.database import transaction
from central_hub.store.lessons import StoredLesson
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.messages.teaching import Outcome, Verdict
from roadside.site import Site

LISTED = 8  # and any older one that is still in use
_RESULTS: dict[Verdict, str] = {
    "taken": "took a new model",
    "no_better": "found it no better",
    "too_few": "had too few labels",
    "unrelated": "refused the labels",
    "failed": "could not train",
}


@dataclass(frozen=True)
class LessonRow:
    id: str
    name: str  # for a sentence
    time: str | None  # release 0.1.0 did not keep it
    taps: int | None
    serving: int  # nodes that use its model
    result: str
    is_last_change: bool  # what a plain roll back undoes


def lesson_name(lesson: StoredLesson, site: Site) -> str:
    if lesson.time_s is None:
        return f"the training {lesson.id}"
    local = utc(lesson.time_s).astimezone(site.time_zone)
    return f"the training of {local.day} {local:%b %H:%M}"


def lesson_rows(db: sqlite3.Connection, site: Site) -> list[LessonRow]:
    """Newest first."""
    nodes, progress = _nodes(site), lessons.read_progress(db)
    served = (progress[node].serving for node in nodes & progress.keys())
    serving = Counter(outcome.lesson for outcome in served if outcome)
    last_change = _last_change(db, site)
    return [
        LessonRow(
            lesson.id,
            lesson_name(lesson, site),
            utc(round(lesson.time_s)).astimezone(site.time_zone).isoformat()
            if lesson.time_s
            else None,
            lesson.taps,
            serving[lesson.id],
            _result(lesson, lessons.outcomes_of(db, lesson.id), nodes, is_newest=at == 0),
            lesson == last_change,
        )
        for at, lesson in enumerate(lessons.read_lessons(db))
        if at < LISTED or serving[lesson.id]
    ]


def roll_back(db: sqlite3.Connection, site: Site, lesson_id: str | None = None) -> str:
    """Withdraw that lesson, or else the last change, and all after it. Gives what was done."""
    with transaction(db):
        stored = lessons.read_lessons(db)
        if lesson_id:
            lesson = next((each for each in stored if each.id == lesson_id), None)
            if lesson is None or lesson.withdrawn:
                cause = "is already undone" if lesson else "does not exist"
                subject = lesson_name(lesson, site) if lesson else f"the training {lesson_id!r}"
                raise UserError(subject, cause, "`passby teach --status` lists the trainings")
        elif not (lesson := _last_change(db, site)):
            raise _nothing_to_undo(db, stored)
        lessons.withdraw_since(db, lesson.id)
    done = f"Rolled back {lesson_name(lesson, site)}."
    return f"{done} Each node uses the model that it had before, and does not train."


def _last_change(db: sqlite3.Connection, site: Site) -> StoredLesson | None:
    """None if the last lesson changed nothing: whoever rolls back then means no earlier one."""
    stored = lessons.read_lessons(db)
    if not stored or stored[0].refused:
        return None
    if stored[0].withdrawn:
        return next((each for each in stored if not each.withdrawn and _is_taken(db, each)), None)
    is_unfinished = _nodes(site) - lessons.outcomes_of(db, stored[0].id).keys()
    return stored[0] if is_unfinished or _is_taken(db, stored[0]) else None


def _nothing_to_undo(db: sqlite3.Connection, stored: list[StoredLesson]) -> UserError:
    if not (serving := lessons.serving_lesson(db)):
        cause = "use no model that this hub taught, so there is nothing to undo"
        return UserError("the nodes", cause, "Train them first")
    did = "was refused" if stored[0].refused else "changed no model"
    remedy = f"To remove the models in use, press Undo under Trainings, or give `--undo {serving}`"
    return UserError("the last training", f"{did}, so there is nothing to undo", remedy)


def _is_taken(db: sqlite3.Connection, lesson: StoredLesson) -> bool:
    return any(each.verdict == "taken" for each in lessons.outcomes_of(db, lesson.id).values())


def _nodes(site: Site) -> set[str]:
    return {node.id for node in site.listeners}


def _result(
    lesson: StoredLesson, outcomes: Mapping[str, Outcome], nodes: set[str], is_newest: bool
) -> str:
    if lesson.withdrawn:
        return "Refused: its labels do not match the sound" if lesson.refused else "Rolled back"
    results = Counter(_RESULTS[outcomes[node].verdict] for node in sorted(nodes & outcomes.keys()))
    results["still to finish" if is_newest else "did not finish"] = len(nodes - outcomes.keys())
    return ", ".join(
        f"{count} {'node' if count == 1 else 'nodes'} {words}"
        for words, count in (+results).most_common()
    )
