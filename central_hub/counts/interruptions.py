"""Time in which the nodes listened, but vehicles cannot be counted. See docs/queues.md.

That is a queue, or else an interruption. In one kind of interruption, noise masks the traffic. In
the other, a steady flow suddenly stops: the road may be closed, or hold a queue that makes no
noise, or the microphone may be covered. Sound cannot tell which.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from central_hub.counts.coverage import Intervals, bridged, merge_intervals
from central_hub.counts.local_time import HOUR_S, QUARTER_S
from roadside.arrays import Floats, QueueSpell

# Chosen on the real arrivals of Moers and Grilstad, and on simulated queues with no engines.
_SHORTEST_S = 240.0  # signals hold traffic for less
_MISSING_VEHICLES = 60
_STRAYS = 7  # so many may still be heard in that time
_RESUMED_VEHICLES, _RESUMED_SHARE = 8, 0.3  # of the former flow
_BRIDGED_S = 60.0  # a shorter gap in listening ends no stop
_LONGEST_S = 2 * HOUR_S  # by then, the former flow says little
# Whether the flow has stopped at a moment depends on no vehicle further from it than these.
BEFORE_S, AFTER_S = _LONGEST_S + HOUR_S, QUARTER_S


class Uncounted(NamedTuple):
    queues: Intervals
    all: Intervals  # with the time in which traffic was masked

    @classmethod
    def of(cls, spells: Iterable[QueueSpell]) -> Self:
        """They may overlap."""
        rows = np.array(list(spells), float).reshape(-1, 3)
        return cls(merge_intervals(rows[rows[:, 2] > 0, :2]), merge_intervals(rows[:, :2]))


def moved(spells: Iterable[QueueSpell], by_s: float) -> list[QueueSpell]:
    return [(round(a_s + by_s, 3), round(b_s + by_s, 3), is_queue) for a_s, b_s, is_queue in spells]


def stops_of_flow(times_s: Floats, listened: Intervals) -> Intervals:
    """`times_s` are those of one stream of vehicles, in order."""
    if not len(listened):
        return listened
    later_s = np.r_[times_s, np.full(max(_STRAYS + 1, _RESUMED_VEHICLES), np.inf)]
    quiet_s = later_s[_STRAYS + 1 :][: len(times_s)] - times_s
    lasts = np.flatnonzero(quiet_s >= _SHORTEST_S)
    runs = bridged(listened, _BRIDGED_S)
    starts_s = times_s[lasts]
    since_s, until_s = runs[(np.searchsorted(runs[:, 0], starts_s, "right") - 1).clip(0)].T
    flows = np.minimum(*(_flows(times_s, starts_s, since_s, s) for s in (QUARTER_S, HOUR_S)))
    quiet_s = np.minimum(quiet_s[lasts], until_s - starts_s).clip(max=AFTER_S)
    is_start = (quiet_s >= _SHORTEST_S) & (flows * quiet_s >= _MISSING_VEHICLES)
    found = []
    for last, flow, end_s in zip(lasts[is_start], flows[is_start], until_s[is_start], strict=True):
        end_s = min(end_s, times_s[last] + _LONGEST_S)
        next_s = later_s[last + 1 : np.searchsorted(times_s, end_s) + _RESUMED_VEHICLES]
        took_s = next_s[_RESUMED_VEHICLES:] - next_s[:-_RESUMED_VEHICLES]
        resumed_s = next_s[: len(took_s)][took_s * flow * _RESUMED_SHARE < _RESUMED_VEHICLES]
        found.append((times_s[last] + 0.001, resumed_s.min(initial=end_s)))
    return merge_intervals(found)


def _flows(times_s: Floats, ends_s: Floats, since_s: Floats, length_s: float) -> Floats:
    """Vehicles a second up to each of `ends_s`. A brief time of listening shows no steady flow."""
    starts_s = np.maximum(ends_s - length_s, since_s)
    counts = np.searchsorted(times_s, ends_s) - np.searchsorted(times_s, starts_s)
    return counts / (ends_s - starts_s).clip(min=_SHORTEST_S)
