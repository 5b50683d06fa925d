"""Votes as a faulty or wrongly installed node would have cast them."""

from collections.abc import Collection, Sequence

import numpy as np

from roadside.messages.message import utc
from roadside.messages.vote import Vote


def with_clock_offset(votes: Sequence[Vote], node: str, offset_s: float) -> list[Vote]:
    return [_at(v, v.time.timestamp() + offset_s) if v.node == node else v for v in votes]


def with_timing_noise(votes: Sequence[Vote], sd_s: float, seed: int) -> list[Vote]:
    """Each vote is mistimed, and takes its envelope with it."""
    errors_s = np.random.default_rng(seed).normal(0, sd_s, len(votes)).tolist()
    return [_at(v, v.time.timestamp() + by_s) for v, by_s in zip(votes, errors_s, strict=True)]


def with_clutter(votes: Sequence[Vote], share: float, seed: int) -> list[Vote]:
    """So many more votes for no vehicle, with no envelope, at random times."""
    random = np.random.default_rng(seed)
    times_s = [vote.time.timestamp() for vote in votes]
    first_s, last_s = min(times_s), max(times_s)
    copies = (
        vote.model_copy(update={"id": f"{vote.id}+", "envelope_db": ()})
        for vote in votes
        if random.random() < share
    )
    return [*votes, *(_at(vote, random.uniform(first_s, last_s)) for vote in copies)]


def with_random_voters(
    votes: Sequence[Vote], nodes: Collection[str], seed: int, *, in_time: bool = False
) -> list[Vote]:
    """Those nodes are sure of a random class, at random times unless `in_time`."""
    random = np.random.default_rng(seed)
    labels = sorted({label for vote in votes for label in vote.probabilities})
    times_s = [vote.time.timestamp() for vote in votes]
    first_s, last_s = min(times_s), max(times_s)
    changed = []
    for vote in votes:
        if vote.node in nodes:
            label = labels[random.integers(len(labels))]
            probabilities = {each: float(each == label) for each in labels}
            vote = vote.model_copy(update={"label": label, "probabilities": probabilities})
            vote = vote if in_time else _at(vote, random.uniform(first_s, last_s))
        changed.append(vote)
    return changed


def with_swapped_boards(votes: Sequence[Vote], one: str, other: str) -> list[Vote]:
    nodes = {one: other, other: one}
    return [vote.model_copy(update={"node": nodes.get(vote.node, vote.node)}) for vote in votes]


def with_gain_change(votes: Sequence[Vote], node: str, gain_db: float, from_s: float) -> list[Vote]:
    changed = []
    for vote in votes:
        if vote.node == node and vote.level_db is not None and vote.time.timestamp() >= from_s:
            envelope_db = tuple(level_db + gain_db for level_db in vote.envelope_db)
            louder = {"level_db": vote.level_db + gain_db, "envelope_db": envelope_db}
            vote = vote.model_copy(update=louder)
        changed.append(vote)
    return changed


def _at(vote: Vote, time_s: float) -> Vote:
    moved_s = time_s - vote.time.timestamp()
    offset_s = None if vote.offset_s is None else vote.offset_s + moved_s
    return vote.model_copy(update={"time": utc(time_s), "offset_s": offset_s})
