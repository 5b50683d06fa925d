"""The chance of each pair, over all ways to give every tap and vehicle one partner at most.

The forward-backward algorithm sums those ways. The state at a tap is which of the vehicles still
in reach are taken, and those are few: a bit of an integer stands for each.
"""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby

_MOST_STATES = 64  # exact with six vehicles in reach; with more, the least likely ways are dropped
_ALONE = -1  # the link of a tap that takes no vehicle

# A link, its vehicle's bit and its weight.
_Choice = tuple[int, int, float]
# The states before and after, the link, its weight, and that of all ways that end with this move.
_Move = tuple[int, int, int, float, float]


def pair_chances(
    taps: Sequence[int], vehicles: Sequence[int], weights: Sequence[float]
) -> list[float]:
    """Links come in order of tap. A weight is a pair's odds against both staying alone."""
    states, steps = {0: 1.0}, []
    for choices, in_reach in _choices(taps, vehicles, weights):
        total, reached = sum(states.values()), dict[int, float]()
        moves: list[_Move] = []
        for before, mass in states.items():
            for link, bit, weight in choices:
                if not before & bit:
                    after, share = (before | bit) & in_reach, weight / total
                    moves.append((before, after, link, share, mass * share))
                    reached[after] = reached.get(after, 0.0) + mass * share
        steps.append(moves)
        states = reached
        if len(reached) > _MOST_STATES:
            states = dict(nlargest(_MOST_STATES, reached.items(), key=lambda state: state[1]))

    chances = [0.0] * len(taps)
    ahead = {0: 1 / states[0]}
    for moves in reversed(steps):
        behind: dict[int, float] = {}
        for before, after, link, share, mass in moves:
            rest = ahead.get(after, 0.0)
            behind[before] = behind.get(before, 0.0) + share * rest
            if link != _ALONE:
                chances[link] += mass * rest
        ahead = behind
    return chances


def _choices(
    taps: Sequence[int], vehicles: Sequence[int], weights: Sequence[float]
) -> Iterator[tuple[list[_Choice], int]]:
    """For each tap, what it may take, and the bits of the vehicles that a later tap may take."""
    last_tap = dict(zip(vehicles, taps, strict=True))
    bits, in_reach = dict[int, int](), 0
    for tap, links in groupby(range(len(taps)), taps.__getitem__):
        choices, leaving = [(_ALONE, 0, 1.0)], 0
        for link in links:
            vehicle = vehicles[link]
            bit = bits.setdefault(vehicle, ~in_reach & (in_reach + 1))  # the lowest free one
            in_reach |= bit
            leaving |= bit if last_tap[vehicle] == tap else 0
            choices.append((link, bit, weights[link]))
        in_reach &= ~leaving
        yield choices, in_reach
