"""A node that listens but is deaf observes nothing, and helps to tell no vehicles apart."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from central_hub.counts.coverage import Intervals, bridged, merge_intervals, without
from central_hub.counts.local_time import DAY_S, HOUR_S
from roadside.arrays import Floats

_BRIDGED_S = HOUR_S  # a restart does not end a silence
SILENCE_REACH_S = DAY_S + 2 * _BRIDGED_S  # `silent_days` depends on nothing further from a moment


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


def silent_days(times_s: Floats, listened: Intervals) -> Intervals:
    """Listening that brought no vehicle for a day or more. Every node may be deaf."""
    around_s = np.r_[-np.inf, times_s, np.inf]
    at = np.flatnonzero(np.diff(around_s) >= DAY_S)
    silences = np.c_[around_s[at] + 0.001, around_s[at + 1]]
    runs = bridged(listened, _BRIDGED_S)
    spans = np.vstack([merge_intervals(), *(runs.clip(*silence) for silence in silences)])
    long = spans[spans[:, 1] - spans[:, 0] >= DAY_S]
    return merge_intervals(np.vstack([long, listened]), least=2)
