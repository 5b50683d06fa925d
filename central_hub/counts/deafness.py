"""A node that listens but is deaf observes nothing, and helps to tell no vehicles apart."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from central_hub.counts.coverage import Intervals, merge_intervals, without


class DeafSpell(NamedTuple):
    """From a fusion window until the next that holds votes, since silence shows no recovery."""

    from_s: float
    until_s: float
    nodes: Collection[str]


def while_hearing(
    listening: Mapping[str, ArrayLike], spells: Sequence[DeafSpell]
) -> list[Intervals]:
    """For each node, when it listened and was not known to be deaf."""
    return [
        without(merge_intervals(own), merge_intervals([s[:2] for s in spells if node in s.nodes]))
        for node, own in listening.items()
    ]
