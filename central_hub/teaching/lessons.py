"""From the stored tallies to a lesson for the nodes."""

import sqlite3
from collections.abc import Sequence
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from central_hub.counts.tally import Tap
from central_hub.store import lessons
from central_hub.store.tallies import Tally, put_taps, read_tallies
from central_hub.store.vehicles import vehicles_between
from central_hub.teaching.matching import LONGEST_LAG_S, Matching, match
from central_hub.teaching.passing_times import passing_times
from central_hub.teaching.training_labels import TrainingLabels
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.site import Site

BREAK_S = 600  # with no tap for so long, nobody was watching. As in tally/taps.js
EDGE_S = 2.0  # around the first and the last tap's vehicle


class OrderedLesson(NamedTuple):
    id: str
    words: str  # what was done, for a person


def split_at_breaks(taps: Sequence[Tap]) -> list[Sequence[Tap]]:
    """The taps, which are in order of time, cut at each break."""
    cuts = [at for at in range(1, len(taps)) if taps[at].time_s - taps[at - 1].time_s > BREAK_S]
    return [taps[start:end] for start, end in pairwise([0, *cuts, len(taps)])]


def match_stored(db: sqlite3.Connection, taps: Sequence[Tap]) -> list[Matching]:
    """Match each run of taps between breaks with the stored vehicles."""
    reach_s = LONGEST_LAG_S + EDGE_S
    return [
        match(own, vehicles_between(db, own[0].time_s - reach_s, own[-1].time_s + reach_s))
        for own in split_at_breaks(taps)
    ]


def watched_interval(matching: Matching) -> tuple[float, float]:
    """From when to when the person watched, in the vehicles' time."""
    times_s = [matching.vehicles[pair.vehicle].time.timestamp() for pair in matching.pairs()]
    times_s += [matching.taps[end].time_s - matching.lag_s for end in (0, -1)]
    return min(times_s), max(times_s)


def add_tally(db: sqlite3.Connection, taps: Sequence[Tap]) -> None:
    """It is named by its content, so adding it twice adds it once."""
    if not any(matching.links for matching in match_stored(db, taps)):
        cause = f"does not match the vehicles counted from {utc(taps[0].time_s):%F %T} UTC"
        remedy = f"Check its date and time zone: times must be right to {LONGEST_LAG_S:g} s"
        raise UserError("the tally", cause, remedy)
    tally = sha256(repr(taps).encode()).hexdigest()[:8]
    put_taps(db, tally, ((number, tap, False) for number, tap in enumerate(taps)))


def tallies_in_use(db: sqlite3.Connection) -> list[Tally]:
    tallies = [tally for tally in read_tallies(db) if tally.standing == "used"]
    if not tallies:
        remedy = "Tally some vehicles, on the page /tally or with `passby tally`"
        raise UserError("the hub", "has no tally in use", remedy)
    return tallies


def teach(db: sqlite3.Connection, site: Site) -> OrderedLesson:
    """Make a lesson of all the tallies in use. A running hub sends it to the nodes."""
    tallies, before = tallies_in_use(db), lessons.newest_lesson(db)
    matched = [
        (tally.id, matching)
        for tally in tallies
        for matching in match_stored(db, tally.taps)
        if matching.links
    ]
    labels = TrainingLabels(matching for _, matching in matched)
    runs = passing_times([matching for _, matching in matched], site)
    labels.require_enough("the tally", runs)
    intervals_s = [watched_interval(matching) for _, matching in matched]
    taps = sum(len(tally.taps) for tally in tallies)
    lesson = lessons.add_lesson(
        db, labels.passes(), labels.fallbacks, matched[-1][0], intervals_s, runs, taps
    )
    if before and before.id == lesson:
        return OrderedLesson(lesson, "Nothing is new since the last training, so that one stands.")
    return OrderedLesson(lesson, f"Asked the nodes to train on {taps} taps.")


def raise_if_refused(db: sqlite3.Connection, lesson_id: str) -> None:
    for lesson in lessons.read_lessons(db):
        if lesson.id == lesson_id and lesson.refused:
            cause = "was refused by the nodes: its labels do not match the sound"
            remedy = "Check its labels and its clock, or tally again"
            raise UserError(f"tally {lesson.latest_tally}", cause, remedy)
