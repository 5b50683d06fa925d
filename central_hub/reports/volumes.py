"""Peak hour, daily profile and daily traffic, all from quarter hours on the local clock.

A quarter that was partly observed must not look like a quiet one. The peak hour takes only whole
quarters. The profile and the days scale a quarter up by its coverage, or leave it out.
"""

from dataclasses import dataclass
from datetime import date, tzinfo

import numpy as np

from central_hub.counts.bin_table import WHOLE, BinTable, ratio, rounded
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S, offsets_s
from roadside.arrays import Floats, Ints

USABLE = 0.5  # the coverage from which a quarter's count is scaled up to the whole quarter
_THURSDAY = 3  # the weekday of 1970-01-01
_SATURDAY = 5


@dataclass(frozen=True)
class PeakHour:
    start_s: int
    count: int
    factor: float
    less_certain: bool  # it holds crowded or congested traffic


@dataclass(frozen=True)
class Day:
    date: date
    count: int | None
    coverage: float
    volume: float | None  # scaled up to the whole day; None if a quarter is not usable
    peak_hour: PeakHour | None
    less_certain: bool


@dataclass(frozen=True)
class DailyTraffic:
    vehicles: float
    whole_days: int  # 0 if it is estimated from parts of days
    is_aadt: bool


class Volumes:
    def __init__(self, quarters: BinTable, zone: tzinfo) -> None:
        """`quarters` covers whole local days."""
        self._starts_s = quarters.edges_s[:-1]
        self._count, self._coverage = quarters.road.count, quarters.coverage
        self._is_gap = quarters.is_gap
        self._less_certain = quarters.less_certain
        clock_s = self._starts_s + offsets_s(self._starts_s, zone)
        self._day, self._slot = clock_s // DAY_S, clock_s % DAY_S // QUARTER_S
        self._usable = self._coverage >= USABLE
        whole = np.r_[np.where(self._coverage >= WHOLE, self._count, np.nan), [np.nan] * 3]
        self._hourly = np.nan_to_num(np.convolve(whole, np.ones(4), "valid"))  # from each quarter

        self.peak_hour = self._peak_hour(0, len(self._count))
        cuts = np.r_[0, np.flatnonzero(np.diff(self._day)) + 1, len(self._day)].tolist()
        self.days = list(map(self._one_day, cuts, cuts[1:]))
        on_weekend = (self._day + _THURSDAY) % 7 >= _SATURDAY
        parts = {"all": self._usable, "weekdays": ~on_weekend, "weekends": on_weekend}
        # Vehicles an hour, for each hour of the clock.
        self.profile = {name: rounded(self._by_hour(part)) for name, part in parts.items()}
        self.daily_traffic = self._daily_traffic()

    def _peak_hour(self, first: int, last: int) -> PeakHour | None:
        """Of the hours that start in these quarters; the earliest, if several tie."""
        at = first + int(self._hourly[first:last].argmax())
        count, hour = int(self._hourly[at]), slice(at, at + 4)
        if not count:
            return None
        factor = count / (4 * int(self._count[hour].max()))
        less_certain = bool(self._less_certain[hour].any())
        return PeakHour(int(self._starts_s[at]), count, round(factor, 3), less_certain)

    def _one_day(self, first: int, last: int) -> Day:
        count, coverage = self._count[first:last], self._coverage[first:last]
        return Day(
            date=np.datetime64(int(self._day[first]), "D").astype(date),
            count=None if self._is_gap[first:last].all() else int(count.sum()),
            coverage=round(float(coverage.mean()), 4),
            volume=float((count / coverage).sum()) if self._usable[first:last].all() else None,
            peak_hour=self._peak_hour(first, max(last - 3, first + 1)),
            less_certain=bool(self._less_certain[first:last].any()),
        )

    def _by_slot(self, part: np.ndarray) -> Floats:
        """The mean count of each quarter of the clock; NaN if it was never observed."""
        taken = part & self._usable
        counts, quarters = (
            np.bincount(self._slot[taken], column[taken], DAY_S // QUARTER_S)
            for column in (self._count, self._coverage)
        )
        return ratio(counts, quarters)

    def _by_hour(self, part: np.ndarray) -> Floats:
        slots = self._by_slot(part).reshape(-1, HOUR_S // QUARTER_S)
        return 4 * ratio(np.nansum(slots, axis=1), (~np.isnan(slots)).sum(axis=1))

    def _daily_traffic(self) -> DailyTraffic | None:
        whole = [day for day in self.days if day.volume is not None]
        if not whole:
            pieced = float(self._by_slot(self._usable).sum())
            return None if np.isnan(pieced) else DailyTraffic(pieced, 0, is_aadt=False)
        volumes = np.array([day.volume for day in whole])
        cells: Ints = np.array([(day.date.month - 1) * 7 + day.date.weekday() for day in whole])
        means = ratio(np.bincount(cells, volumes, 12 * 7), np.bincount(cells, minlength=12 * 7))
        is_aadt = not np.isnan(means).any()
        return DailyTraffic(float((means if is_aadt else volumes).mean()), len(whole), is_aadt)
