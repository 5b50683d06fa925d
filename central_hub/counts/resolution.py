"""How well a layout tells close vehicles apart, and what a tally showed of its counts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from central_hub.counts.coverage import Intervals, merge_intervals, seconds_within
from central_hub.counts.local_time import QUARTER_S

# Fitted to the validation scenes of `python -m benchmarks estimates`.
MICROPHONE_GAP_S, PAIR_GAP_S = 0.75, 0.1
_NODES_EXPONENT = -0.6  # vehicles that meet at one node are apart at the next


class Resolution(NamedTuple):
    """It holds from `from_s` until the next one."""

    gap_s: float | None  # a vehicle hides others for this long; None if that is not known
    from_s: float = -math.inf
    tallied: int = 0  # by the latest verification
    estimated: float = 0.0  # the estimate of those same vehicles, without that tally


Resolutions = Sequence[Resolution]  # in order of time; empty for a counter that hides nothing


def gap_of_layout(nodes: int) -> float:
    """With one microphone at each node. Its vehicles show whether a lone node is a working pair."""
    return round(MICROPHONE_GAP_S * math.pow(max(nodes, 1), _NODES_EXPONENT), 3)


def resolutions_while(nodes: Sequence[Intervals]) -> list[Resolution]:
    """From when each node listened. A quarter hour goes by its mean number of working nodes."""
    rows = np.vstack([merge_intervals(), *nodes])
    edges_s = np.unique(rows.reshape(-1, 1) // QUARTER_S + (0, 1)) * QUARTER_S
    observed_s = seconds_within(merge_intervals(rows), edges_s)
    listened_s = sum((seconds_within(own, edges_s) for own in nodes), np.zeros(len(observed_s)))
    at = np.flatnonzero(observed_s > 0)
    working = (listened_s[at] / observed_s[at]).round().astype(int)
    changes = np.flatnonzero(np.diff(working, prepend=0))
    return [Resolution(gap_of_layout(working[one]), float(edges_s[at[one]])) for one in changes]


def resolutions_within(resolutions: Resolutions, start_s: float, end_s: float) -> Resolutions:
    """Those that hold at some time of the period."""
    first = sum(each.from_s <= start_s for each in resolutions[1:])
    later = [each for each in resolutions[first + 1 :] if each.from_s < end_s]
    return [resolutions[first]._replace(from_s=-math.inf), *later] if resolutions else ()


ONE_BOARD = Resolution(gap_of_layout(1))
