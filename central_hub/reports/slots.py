"""The intervals from which volumes are calculated, and their places on the local clock."""

import math
from datetime import date, tzinfo

import numpy as np

from central_hub.counts.bin_table import WHOLE, BinTable
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S, offsets_s

USABLE = 0.5  # the coverage from which a slot's count is scaled up to the whole slot
_THURSDAY = 3  # the weekday of 1970-01-01


def slot_length_s(step_s: int | None) -> int:
    """A quarter hour; or for interval counts that do not fit one, the next length that they do."""
    length_s = math.lcm(step_s or QUARTER_S, QUARTER_S)
    return length_s if HOUR_S % length_s == 0 else DAY_S


class Slots:
    def __init__(self, table: BinTable, length_s: int, zone: tzinfo) -> None:
        """`table` covers whole local days."""
        self.table, self.length_s = table, length_s
        self.an_hour = HOUR_S // length_s  # 0 for daily counts, which give no hourly figure
        self.starts_s = table.edges_s[:-1]
        days, self.clock_s = np.divmod(self.starts_s + offsets_s(self.starts_s, zone), DAY_S)
        is_first = np.diff(days, prepend=days[0] - 1) != 0
        self.firsts = np.flatnonzero(is_first)  # of each day
        self.day = np.cumsum(is_first) - 1
        self.dates: list[date] = days[self.firsts].astype("M8[D]").tolist()
        self.weekday = (days + _THURSDAY) % 7
        self.of_day = self.clock_s // length_s
        self.usable, self.whole = table.coverage >= USABLE, table.coverage >= WHOLE

    def between(self, hours: tuple[int, int]) -> np.ndarray:
        return (self.clock_s >= hours[0] * HOUR_S) & (self.clock_s < hours[1] * HOUR_S)

    def any_in_day(self, flags: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(flags, self.firsts)
