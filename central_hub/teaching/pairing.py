"""The chance of each pair, over all ways to give every tap and vehicle one partner at most.

The forward-backward algorithm sums those ways. The state at a tap is which of the vehicles still
in reach are taken, and those are few.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

_MOST_STATES = 64  # exact with six vehicles in reach; with more, the least likely ways are dropped

Taken = frozenset[int]


class _Move(NamedTuple):
    before: Taken
    after: Taken
    link: int | None  # None leaves the tap alone
    weight: float
    mass: float  # of all ways that end with this move


def pair_chances(
    taps: Sequence[int], vehicles: Sequence[int], weights: Sequence[float]
) -> list[float]:
    """Links come in order of tap. A weight is a pair's odds against both staying alone."""
    last_tap = dict(zip(vehicles, taps, strict=True))
    states: dict[Taken, float] = {Taken(): 1.0}
    steps = []
    for tap, links in groupby(range(len(taps)), taps.__getitem__):
        choices = [
            (None, Taken(), 1.0),
            *((at, Taken([vehicles[at]]), weights[at]) for at in links),
        ]
        total = sum(states.values())
        moves = [
            _Move(
                before,
                Taken(vehicle for vehicle in before | chosen if last_tap[vehicle] > tap),
                link,
                weight / total,
                mass * weight / total,
            )
            for before, mass in states.items()
            for link, chosen, weight in choices
            if not chosen & before
        ]
        steps.append(moves)
        reached: dict[Taken, float] = defaultdict(float)
        for move in moves:
            reached[move.after] += move.mass
        states = dict(Counter(reached).most_common(_MOST_STATES))

    chances = [0.0] * len(taps)
    ahead = {Taken(): 1 / states[Taken()]}
    for moves in reversed(steps):
        behind: dict[Taken, float] = defaultdict(float)
        for move in moves:
            rest = ahead.get(move.after, 0.0)
            behind[move.before] += move.weight * rest
            if move.link is not None:
                chances[move.link] += move.mass * rest
        ahead = behind
    return chances
