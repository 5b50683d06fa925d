"""The state of teaching, in words and numbers that the page and the commands both show."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from central_hub.store import lessons
from central_hub.store.lessons import StoredLesson
from central_hub.store.tallies import Standing, read_tallies
from central_hub.teaching.lessons import match_stored
from central_hub.teaching.matching import Matching
from central_hub.teaching.passing_times import most_timed, passing_times
from central_hub.teaching.training_labels import FEWEST_IN_CLASS, TrainingLabels
from roadside.messages.message import utc
from roadside.messages.teaching import Outcome, Progress, Verdict
from roadside.site import Site

_WORDS: dict[Verdict, str] = {
    "taken": "took its new model: {score:.0%} against {former_score:.0%}",
    "no_better": "kept its model: the new one scored {score:.0%} against {former_score:.0%}",
    "too_few": "kept its model: too few labels to train and test on",
    "unrelated": "refused the labels: they do not go with the sound",
    "failed": "could not train: {detail}",
}


@dataclass(frozen=True)
class TallyRow:
    id: str
    start: str
    minutes: int
    taps: int
    matched: int
    standing: Standing


@dataclass(frozen=True)
class ClassRow:
    label: str
    labelled: int
    needs: int  # more, to be a class of its own
    taught_as: str | None


@dataclass(frozen=True)
class NodeRow:
    node: str
    model: str | None = None
    classes: tuple[str, ...] = ()
    score: float | None = None  # of that model, if it was taught
    busy: bool = False
    verdict: Verdict | None = None
    state: str = "has not been heard from"


@dataclass(frozen=True)
class TallyOverview:
    """The figures are of the tallies in use."""

    rows: list[TallyRow]
    classes: list[ClassRow]
    labelled: int
    timed: int  # taps that can teach counting
    has_two_classes: bool


def tally_overview(db: sqlite3.Connection, site: Site) -> TallyOverview:
    rows = []
    used: list[Matching] = []
    for tally in read_tallies(db):
        matchings = match_stored(db, tally.taps)
        start_s, end_s = tally.taps[0].time_s, tally.taps[-1].time_s
        matched = sum(len(matching.labels()) for matching in matchings)
        start = utc(round(start_s)).isoformat()
        minutes = round((end_s - start_s) / 60)
        rows.append(TallyRow(tally.id, start, minutes, len(tally.taps), matched, tally.standing))
        if tally.standing == "used":
            used += matchings
    training = TrainingLabels(used)
    counts = Counter(dict.fromkeys(site.teaching.classes, 0))
    counts.update(training.counts)
    classes = [
        ClassRow(label, count, max(FEWEST_IN_CLASS - count, 0), training.taught_as(label))
        for label, count in counts.items()
    ]
    timed = most_timed(passing_times(used, site))
    return TallyOverview(rows, classes, counts.total(), timed, training.has_two_classes)


def node_rows(db: sqlite3.Connection, site: Site) -> list[NodeRow]:
    """Each tells of the newest lesson only, so that no older result can pass for a new one."""
    progress, newest = lessons.read_progress(db), lessons.newest_lesson(db)
    outcomes = lessons.outcomes_of(db, newest.id) if newest else {}
    withdrawn = lessons.withdrawn_lessons(db)
    return [
        _node_row(progress[node.id], newest, outcomes.get(node.id), withdrawn)
        if node.id in progress
        else NodeRow(node.id)
        for node in site.listeners
    ]


def _node_row(
    progress: Progress,
    newest: StoredLesson | None,
    outcome: Outcome | None,
    withdrawn: tuple[str, ...],
) -> NodeRow:
    serving, busy, verdict = progress.serving, True, None
    if serving and serving.lesson in withdrawn:
        state = "has yet to roll back"
    elif newest and not newest.withdrawn and progress.lesson != newest.id:
        state = "has yet to get its labels"
    elif progress.lesson and not progress.outcome:
        state = "has yet to stop training" if progress.lesson in withdrawn else "is training"
    else:
        busy = False
        verdict, state = _result(newest, outcome)
    score = serving.score if serving else None
    return NodeRow(progress.node, progress.model, progress.classes, score, busy, verdict, state)


def _result(lesson: StoredLesson | None, outcome: Outcome | None) -> tuple[Verdict | None, str]:
    if lesson and lesson.refused:
        if not outcome or outcome.verdict != "unrelated":
            return None, "kept its model: the other nodes refused the labels"
    elif lesson and lesson.withdrawn:
        return None, "rolled back: it uses the model that it had before"
    return (outcome.verdict, _words(outcome)) if outcome else (None, "has no lesson")


def _words(outcome: Outcome) -> str:
    counting = outcome.counting
    if counting and outcome.score is None:
        return f"{'took its new' if counting.taken else 'kept its'} model: {counting.words}"
    scores = {"score": outcome.score or 0, "former_score": outcome.former_score or 0}
    words = _WORDS[outcome.verdict].format(detail=outcome.detail, **scores)
    return f"{words}; {counting.words}" if counting else words
