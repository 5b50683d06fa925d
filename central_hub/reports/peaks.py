"""Peak hours. One takes only wholly observed slots, and a day that missed its peak has none."""

from dataclasses import dataclass

import numpy as np

from central_hub.counts.local_time import HOUR_S, QUARTER_S
from central_hub.reports.slots import Slots
from roadside.arrays import Floats

Hours = tuple[int, int]


@dataclass(frozen=True)
class PartOfDay:
    starts: Hours  # in which its peak hour may start
    rush_hours: tuple[Hours, ...]  # which must have been observed


MORNING = PartOfDay((0, 12), ((7, 10),))
EVENING = PartOfDay((12, 24), ((16, 19),))
ALL_DAY = PartOfDay((0, 24), MORNING.rush_hours + EVENING.rush_hours)


@dataclass(frozen=True)
class DayPeak:
    clock_s: int  # its start, after midnight
    count: float


@dataclass(frozen=True)
class PeakHour(DayPeak):
    start_s: int
    factor: float | None  # None without quarter hours
    less_certain: bool  # it holds crowded or congested traffic


class Peaks:
    def __init__(self, slots: Slots, count: Floats, likely: Floats) -> None:
        """`likely` is each slot's count scaled up, or the usual one where it was not observed."""
        self._slots, self._count = slots, count
        self._hourly = np.nan_to_num(_from_each(np.where(slots.whole, count, np.nan), slots))
        self._missed = np.where(self._hourly > 0, 0, np.nan_to_num(_from_each(likely, slots)))
        days = np.r_[slots.day, [-1] * slots.an_hour]
        self._within_day = days[max(slots.an_hour - 1, 0) :][: len(count)] == slots.day

    def overall(self) -> PeakHour | None:
        """The earliest, if several tie."""
        return self._from(int(self._hourly.argmax()))

    def of_each_day(self, part: PartOfDay) -> list[PeakHour | None]:
        slots = self._slots
        may_start = slots.between(part.starts) & self._within_day
        hourly = self._hourly * may_start
        highest = np.maximum.reduceat(hourly, slots.firsts)
        places = np.where(hourly == highest[slots.day], np.arange(len(hourly)), len(hourly))
        missed = np.maximum.reduceat(self._missed * may_start, slots.firsts) > highest
        for hours in part.rush_hours:
            missed |= slots.any_in_day(slots.between(hours) & ~slots.usable)
        firsts = np.minimum.reduceat(places, slots.firsts).tolist()
        lacking = (missed | (highest == 0)).tolist()
        return [
            None if lacks else self._from(at) for at, lacks in zip(firsts, lacking, strict=True)
        ]

    def _from(self, at: int) -> PeakHour | None:
        slots, count = self._slots, round(float(self._hourly[at]))
        if not count:
            return None
        hour = slice(at, at + slots.an_hour)
        factor = round(float(self._hourly[at]) / (4 * max(self._count[hour].tolist())), 3)
        return PeakHour(
            int(slots.clock_s[at]),
            count,
            int(slots.starts_s[at]),
            factor if slots.length_s == QUARTER_S else None,
            any(slots.table.less_certain[hour].tolist()),
        )


def peak_of_average(means: Floats, slots: Slots, part: PartOfDay) -> DayPeak | None:
    """`means` has a value for each slot of one day."""
    if not (n := slots.an_hour):
        return None
    if any(np.isnan(means[first * n : last * n]).any() for first, last in part.rush_hours):
        return None
    first, last = (hour * n for hour in part.starts)
    hourly = np.nan_to_num(_from_each(means, slots))[first:last].round(6)
    at = int(hourly.argmax())
    return DayPeak((first + at) * HOUR_S // n, round(float(hourly[at]), 1)) if hourly[at] else None


def _from_each(values: Floats, slots: Slots) -> Floats:
    """The sum of the hour that starts in each slot."""
    if not (n := slots.an_hour):
        return np.full(len(values), np.nan)
    return np.convolve(np.r_[values, [np.nan] * (n - 1)], np.ones(n), "valid")
