"""The state of teaching, in words and numbers that the page and the commands both show."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from central_hub.fusion.listeners import listeners_of
from central_hub.store import lessons
from central_hub.store.tallies import Standing, read_tallies
from central_hub.teaching.lessons import match_stored
from central_hub.teaching.matching import Matching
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


def tally_rows(db: sqlite3.Connection, site: Site) -> tuple[list[TallyRow], list[ClassRow]]:
    rows = []
    used: list[Matching] = []
    for tally in read_tallies(db):
        matchings = match_stored(db, tally.taps)
        start_s, end_s = tally.taps[0].time_s, tally.taps[-1].time_s
        matched = sum(len(matching.labels()) for matching in matchings)
        start, minutes = utc(round(start_s)).isoformat(), round((end_s - start_s) / 60)
        rows.append(TallyRow(tally.id, start, minutes, len(tally.taps), matched, tally.standing))
        if tally.standing == "used":
            used += matchings
    training = TrainingLabels(used)
    counts = Counter(dict.fromkeys(site.teaching.classes, 0))
    counts.update(training.counts)
    return rows, [
        ClassRow(label, count, max(FEWEST_IN_CLASS - count, 0), training.taught_as(label))
        for label, count in counts.items()
    ]


def node_rows(db: sqlite3.Connection, site: Site) -> list[NodeRow]:
    progress = lessons.read_progress(db)
    lesson, withdrawn = lessons.current_lesson(db), lessons.withdrawn_lessons(db)
    return [
        _node_row(progress[node.id], lesson, withdrawn) if node.id in progress else NodeRow(node.id)
        for node in listeners_of(site)
    ]


def _node_row(progress: Progress, lesson: str | None, withdrawn: tuple[str, ...]) -> NodeRow:
    serving, outcome, busy = progress.serving, progress.outcome, True
    if serving and serving.lesson in withdrawn:
        state = "has yet to roll back"
    elif lesson and progress.lesson != lesson:
        state = "has yet to get its labels"
    elif progress.lesson and not outcome:
        state = "is training"
    else:
        state, busy = _words(outcome), False
    verdict = outcome.verdict if outcome and not busy else None
    score = serving.score if serving else None
    return NodeRow(progress.node, progress.model, progress.classes, score, busy, verdict, state)


def _words(outcome: Outcome | None) -> str:
    if outcome is None:
        return "has no lesson"
    counting = outcome.counting
    if counting and outcome.score is None:
        return f"{'took its new' if counting.taken else 'kept its'} model: {counting.words}"
    scores = {"score": outcome.score or 0, "former_score": outcome.former_score or 0}
    words = _WORDS[outcome.verdict].format(detail=outcome.detail, **scores)
    return f"{words}; {counting.words}" if counting else words
