"""Votes reaching a hub's store, on a simulated clock."""

import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from central_hub.store.votes import add_votes
from edge_node.detection.channel_stream import EXCERPT_S
from roadside.messages.vote import ENVELOPE_STEP_S, Vote

_TICK_S, _DELIVERY_S = 0.25, 0.5


def ticks(db: sqlite3.Connection, votes: Sequence[Vote], until_s: float) -> Iterator[float]:
    """Each time at which the hub advances, with the votes that have arrived by then stored."""
    waiting = sorted(votes, key=_arrival_s, reverse=True)
    for now_s in np.arange(0, until_s, _TICK_S).tolist():
        while waiting and _arrival_s(waiting[-1]) <= now_s:
            add_votes(db, [waiting.pop()])
        yield now_s


def _arrival_s(vote: Vote) -> float:
    heard_s = vote.envelope_start_s + len(vote.envelope_db) * ENVELOPE_STEP_S
    return vote.time.timestamp() + max(heard_s, EXCERPT_S / 2) + _DELIVERY_S
