"""The messages, and their times, that turn the published vehicles into those just fused.

A vehicle keeps the id of the published one with which it has the most peaks in common.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from central_hub.fusion.passages import Passage
from roadside.messages.vehicle import Vehicle

PUBLISH_AFTER_S = 3.2  # for the last node's vote, which is due 2.5 s after the pass
# A few votes may be the start of a vehicle that is still on its way, and not one that has left.
PUBLISH_FEW_VOTES_AFTER_S = 5.5
CORRECT_AFTER_S = 15.0  # for later votes' envelopes, so that one correction is enough
CORRECT_AGAIN_AFTER_S = 110.0  # within the shortest window, so that the hub holds it back


class Entry(NamedTuple):
    """A vehicle as it is stored, with what a later correction needs to find it."""

    vehicle: Vehicle
    own_votes: Sequence[str]
    first_vote_s: float


class Change(NamedTuple):
    entry: Entry
    due_s: float
    is_published: bool = True  # or else only the store changes


def correct(
    stored: Sequence[Entry], passages: Sequence[Passage], start_s: int, end_s: int
) -> Iterator[Change]:
    """`stored` reaches beyond the window, since a late vote can move a vehicle out of it."""
    common = _peaks_in_common(stored, passages)
    formers: dict[int, int] = {}
    for new, old in sorted(common, key=lambda at: (stored[at[1]].vehicle.withdrawn, -common[at])):
        if new not in formers and old not in formers.values():
            formers[new] = old

    gone = [
        old
        for old, entry in enumerate(stored)
        if start_s <= entry.first_vote_s < end_s
        and not entry.vehicle.withdrawn
        and old not in formers.values()
    ]
    for entry in (stored[old] for old in gone):
        withdrawal = _with(entry, withdrawn=True, revision=entry.vehicle.revision + 1)
        yield Change(withdrawal, _settled_s(entry.vehicle))

    used_ids = {entry.vehicle.id for entry in stored}
    for new, passage in enumerate(passages):
        entry = Entry(passage.vehicle, passage.own_peaks, passage.first_s)
        due_s = passage.left_s + (
            PUBLISH_FEW_VOTES_AFTER_S if passage.has_few_votes else PUBLISH_AFTER_S
        )
        if new in formers:
            absorbed = [stored[old].vehicle.id for old in gone if common[new, old]]
            yield from _revise(stored[formers[new]], entry, absorbed, due_s)
        else:
            while entry.vehicle.id in used_ids:  # its first peak once began another vehicle
                entry = _with(entry, id=entry.vehicle.id + "x")
            yield Change(entry, due_s)


def _peaks_in_common(
    stored: Sequence[Entry], passages: Sequence[Passage]
) -> Counter[tuple[int, int]]:
    owners = defaultdict(list)
    for old, entry in enumerate(stored):
        for peak in entry.own_votes:
            owners[peak].append(old)
    return Counter(
        (new, old)
        for new, passage in enumerate(passages)
        for peak in passage.own_peaks
        for old in owners[peak]
    )


def _revise(former: Entry, entry: Entry, absorbed: Sequence[str], due_s: float) -> Iterator[Change]:
    was = former.vehicle
    supersedes = tuple(dict.fromkeys((*was.supersedes, *absorbed)))
    entry = _with(entry, id=was.id, revision=was.revision, supersedes=supersedes)
    if entry.vehicle != was:
        turned = entry.vehicle.direction != was.direction  # a wrong-way alert cannot wait
        # Each vote shifts its window's statistics a little, which must not keep revising a vehicle.
        is_again = was.revision > 1 and not was.withdrawn
        settled_s = _settled_s(was, CORRECT_AGAIN_AFTER_S if is_again else CORRECT_AFTER_S)
        yield Change(_with(entry, revision=was.revision + 1), due_s if turned else settled_s)
    elif entry != former:
        yield Change(entry, _settled_s(was), is_published=False)


def _settled_s(vehicle: Vehicle, wait_s: float = CORRECT_AFTER_S) -> float:
    return vehicle.time.timestamp() + max(vehicle.passed_s, default=0) + wait_s


def _with(entry: Entry, **fields: object) -> Entry:
    return entry._replace(vehicle=entry.vehicle.model_copy(update=fields))
