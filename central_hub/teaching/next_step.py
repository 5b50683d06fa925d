"""What a person should do next to teach and verify a site."""

import sqlite3
from collections.abc import Sequence

from central_hub.store.classing import latest_check
from central_hub.store.lessons import StoredLesson, newest_lesson, serving_lesson
from central_hub.teaching.overview import NodeRow, TallyOverview, TallyRow
from central_hub.teaching.training_labels import FEWEST_IN_GROUP
from roadside.messages.teaching import MIN_TAPS

GOOD_TALLY = 200  # labelled vehicles; see docs/figures/classes.md
FEWEST_WORTH_ADDING = 50  # also the fewest that can verify a site
_VERIFY = "`passby verify` on the hub"


def next_step(db: sqlite3.Connection, tallies: TallyOverview, nodes: Sequence[NodeRow]) -> str:
    newest, verified = newest_lesson(db), latest_check(db)
    busy = [row.node for row in nodes if row.busy]
    if busy and len(busy) == len(nodes):
        return "Wait for the nodes. They continue to count meanwhile."
    step = _before_training(tallies, newest, bool(serving_lesson(db)), verified)
    step = step or _after_training(tallies, nodes, verified)
    return f"Wait for {_some(busy)}. Then: {step}" if busy else step


def _before_training(
    tallies: TallyOverview, newest: StoredLesson | None, is_taught: bool, verified: bool | None
) -> str:
    """Empty if there is no call to train on the tallies as they are now."""
    if tallies.rows and tallies.rows[-1].standing == "refused":
        return (
            "The nodes refused the last tally, since its labels do not match the sound. Tally"
            f" about {GOOD_TALLY} vehicles again, and tap just as each passes you."
        )
    if not (used := [row for row in tallies.rows if row.standing == "used"]):
        return f"Tally about {GOOD_TALLY} vehicles. {MIN_TAPS} are enough to teach counting alone."
    new = _new_taps(used, newest)
    if newest and newest.withdrawn and not new:
        return "The training was rolled back. If a tally was wrong, set it aside before you train."
    if not new or (new > 0 and is_taught and verified):
        return ""
    if shortfall := _shortfall(tallies):
        return shortfall
    if new > 0 and is_taught and verified is None:
        lacking = FEWEST_WORTH_ADDING - new
        first = f"tally {lacking} more, then run" if lacking > 0 else "run"
        return f"To verify the site, {first} {_VERIFY}. To teach it more, press Train after that."
    if not tallies.has_two_classes:
        return f"Press Train to teach counting alone. {_for_classes(tallies)}"
    if tallies.labelled < GOOD_TALLY:
        return f"Press Train, or first tally {GOOD_TALLY - tallies.labelled} more for a good model."
    return "Press Train."


def _new_taps(used: Sequence[TallyRow], lesson: StoredLesson | None) -> int:
    """Since the lesson. Negative if tallies have been set aside."""
    if lesson and lesson.taps is None:  # a lesson of release 0.1.0
        return 0 if used[-1].id == lesson.latest_tally else used[-1].taps
    return sum(row.taps for row in used) - (lesson.taps or 0 if lesson else 0)


def _shortfall(tallies: TallyOverview) -> str:
    if tallies.has_two_classes or tallies.timed >= MIN_TAPS:
        return ""
    if not tallies.labelled:
        return "No tap matches a vehicle yet. Tally more, and check that the live page shows them."
    if not tallies.timed:  # one direction of a two-way road
        return f"To teach counting, tally {MIN_TAPS} in both directions. {_for_classes(tallies)}"
    return f"Tally {MIN_TAPS - tallies.timed} more to teach counting. {_for_classes(tallies)}"


def _for_classes(tallies: TallyOverview) -> str:
    more = _more(tallies)
    return f"Classes need at least {FEWEST_IN_GROUP} each of two, and about {more} more in all."


def _after_training(tallies: TallyOverview, nodes: Sequence[NodeRow], verified: bool | None) -> str:
    again = f"Tally about {_more(tallies)} more, and train again."
    if failed := [row.node for row in nodes if row.verdict == "failed"]:
        return f"Read the log of {_some(failed)}, then press Train again."
    if refusing := [row.node for row in nodes if row.verdict == "unrelated"]:
        return f"Check the microphone and the position of {_some(refusing)}. {again}"
    if any(row.verdict == "too_few" for row in nodes):
        return f"There were too few labels. {again}"
    if verified is False:
        return f"The site failed its verification. {again}"
    if verified:
        return "Nothing. The site has passed its verification."
    verify = f"Make a new tally of at least {FEWEST_WORTH_ADDING} vehicles, and run {_VERIFY}."
    if any(row.score is not None for row in nodes):
        return verify
    return f"{verify} To teach classes, tally about {_more(tallies)} more, and train again."


def _more(tallies: TallyOverview) -> int:
    return max(GOOD_TALLY - tallies.labelled, FEWEST_WORTH_ADDING)


def _some(nodes: Sequence[str]) -> str:
    return ", ".join(nodes) if len(nodes) <= 3 else f"{len(nodes)} nodes"
