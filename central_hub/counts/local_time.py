"""A site's clock: where its bins, hours and days begin."""

import math
from datetime import datetime, tzinfo

import numpy as np

from roadside.arrays import Ints

QUARTER_S = 900  # every zone's offset, and every clock change, is a whole number of these
HOUR_S = 3600
DAY_S = 86_400


def offsets_s(times_s: Ints, zone: tzinfo) -> Ints:
    """The UTC offset at each of these ascending times. No clock changes twice in a day."""

    def ask(moments_s: Ints) -> Ints:
        clocks = (datetime.fromtimestamp(moment_s, zone) for moment_s in moments_s.tolist())
        return np.array([clock.utcoffset() for clock in clocks], "m8[s]").astype(np.int64)

    days = times_s // DAY_S
    at_midnights = ask(np.arange(days[0], days[-1] + 2) * DAY_S)
    offsets = at_midnights[days - days[0]]
    changing = offsets != at_midnights[days - days[0] + 1]
    offsets[changing] = ask(times_s[changing])
    return offsets


def bin_edges(start_s: float, end_s: float, width_s: int, zone: tzinfo) -> Ints:
    """The edges of the bins that hold the period. `width_s` divides a day.

    An hour that the clock repeats has bins of its own; a longer bin, such as a day, includes it.
    """
    step_s, margin_s = math.gcd(width_s, QUARTER_S), width_s + 3 * HOUR_S
    steps = np.arange((start_s - margin_s) // step_s, (end_s + margin_s) // step_s, dtype=np.int64)
    clock_s = steps * step_s + offsets_s(steps * step_s, zone)
    begins = np.diff(clock_s // width_s) != 0
    if width_s <= HOUR_S:
        begins |= clock_s[1:] % width_s == 0
    edges_s = steps[1:][begins] * step_s
    first = np.searchsorted(edges_s, start_s, "right") - 1
    return edges_s[first : max(np.searchsorted(edges_s, end_s), first + 1) + 1]
