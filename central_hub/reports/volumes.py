"""Every volume of a report, from one count for each slot: hours, days, peaks and averages.

A slot that was partly observed must not look like a quiet one. It is scaled up by its coverage, or
left out, and then so is each sum that needs it.
"""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from central_hub.counts.bin_table import ratio, rounded
from central_hub.counts.local_time import DAY_S, HOUR_S
from central_hub.reports.peaks import (
    ALL_DAY,
    EVENING,
    MORNING,
    DayPeak,
    PeakHour,
    Peaks,
    peak_of_average,
)
from central_hub.reports.slots import Slots
from roadside.arrays import Floats, Ints

# The customary totals of a traffic count: their length, and their hours on the clock.
TOTALS = {12: (7, 19), 16: (6, 22), 18: (6, 24), 24: (0, 24)}
WEEK = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SATURDAY = 5


@dataclass(frozen=True)
class AverageDay:
    hours: list[float | None]
    totals: dict[int, float | None]
    morning_peak: DayPeak | None
    evening_peak: DayPeak | None


@dataclass(frozen=True)
class Day(AverageDay):
    date: date
    count: int | None  # as heard
    coverage: float
    scaled_hours: list[bool]  # those that were only partly observed
    peak_hour: PeakHour | None
    less_certain: bool


@dataclass(frozen=True)
class DailyTraffic:
    vehicles: float
    whole_days: int  # 0 if it is estimated from parts of days
    is_aadt: bool


class Volumes:
    def __init__(self, slots: Slots, heard: Ints, count: Floats) -> None:
        """`count` includes the hidden vehicles."""
        self._slots, self._heard, self._count = slots, heard, count
        self._coverage = slots.table.coverage
        in_observed_time = count * slots.table.share_observed
        self._scaled = np.maximum(ratio(in_observed_time, self._coverage * slots.usable), count)
        self._by_weekday = self._means(slots.weekday, 7)
        on_weekend = (slots.weekday >= _SATURDAY).astype(int)
        [self._usual] = self._means(np.zeros_like(on_weekend), 1)
        self._by_kind = self._means(on_weekend, 2)
        usual = np.where(np.isnan(self._by_kind), self._usual, self._by_kind)
        likely = np.where(slots.usable, self._scaled, usual[on_weekend, slots.of_day])
        self._peaks = Peaks(slots, count, np.nan_to_num(likely))
        self.peak_hour = self._peaks.overall()

    @cached_property
    def profile(self) -> dict[str, list[float | None]]:
        """Mean vehicles an hour, for each hour of the clock."""
        means = {"all": self._usual, "weekdays": self._by_kind[0], "weekends": self._by_kind[1]}
        if not (n := self._slots.an_hour):
            return {name: [None] * 24 for name in means}
        return {name: rounded(n * _known_mean(row.reshape(24, n).T)) for name, row in means.items()}

    @cached_property
    def averages(self) -> dict[str, AverageDay]:
        """Each day of the week weighs the same, however often it was counted."""
        week = self._by_weekday
        weekday, weekend = _known_mean(week[:_SATURDAY]), _known_mean(week[_SATURDAY:])
        # A gap in one day is filled from the other days of its kind, but a missing day is not.
        has_each_day = (np.isnan(week).mean(axis=1) <= 0.5).all()
        seven_day = (
            (5 * weekday + 2 * weekend) / 7 if has_each_day else np.full(len(weekday), np.nan)
        )
        means = {"weekday": weekday, "seven_day": seven_day}
        return {name: self._average(row) for name, row in means.items()}

    @cached_property
    def average_week(self) -> dict[str, AverageDay]:
        return dict(zip(WEEK, map(self._average, self._by_weekday), strict=True))

    @cached_property
    def days(self) -> list[Day]:
        slots, size = self._slots, len(self._slots.dates)
        cells = slots.day * 24 + slots.clock_s // HOUR_S
        hours = self._sums(cells, np.full(len(cells), slots.an_hour > 0), size * 24)
        scaled = np.bincount(cells, self._coverage < 1, size * 24) > 0
        totals = {
            length: rounded(self._sums(slots.day, slots.between(span), size))
            for length, span in TOTALS.items()
        }
        counts = np.add.reduceat(self._heard, slots.firsts)
        coverage = np.add.reduceat(self._coverage, slots.firsts) / np.bincount(slots.day)
        fields = zip(
            rounded(hours.reshape(size, 24)),
            (dict(zip(TOTALS, day, strict=True)) for day in zip(*totals.values(), strict=True)),
            self._peaks.of_each_day(MORNING),
            self._peaks.of_each_day(EVENING),
            slots.dates,
            np.where(slots.any_in_day(~slots.table.is_gap), counts, None).tolist(),  # type: ignore[call-overload]
            coverage.round(4).tolist(),
            scaled.reshape(size, 24).tolist(),
            self._peaks.of_each_day(ALL_DAY),
            slots.any_in_day(slots.table.less_certain).tolist(),
            strict=True,
        )
        return [Day(*day) for day in fields]

    @cached_property
    def daily_traffic(self) -> DailyTraffic | None:
        volumes = np.add.reduceat(self._scaled, self._slots.firsts)
        is_whole = ~np.isnan(volumes)
        if not is_whole.any():
            pieced = float(self._usual.sum())
            return None if np.isnan(pieced) else DailyTraffic(pieced, 0, is_aadt=False)
        cells = np.array([(day.month - 1) * 7 + day.weekday() for day in self._slots.dates])
        cells, volumes = cells[is_whole], volumes[is_whole]
        means = ratio(np.bincount(cells, volumes, 12 * 7), np.bincount(cells, minlength=12 * 7))
        is_aadt = not np.isnan(means).any()
        return DailyTraffic(float((means if is_aadt else volumes).mean()), len(volumes), is_aadt)

    def aadt(self, seasonal_factor: float | None) -> float | None:
        """Measured, if the year is there. Else the factor times the best average of the days."""
        if not (daily := self.daily_traffic):
            return None
        if daily.is_aadt:
            return round(daily.vehicles, 1)
        average = self.averages["seven_day"].totals[24] or daily.vehicles
        return seasonal_factor and round(seasonal_factor * average, 1)

    def _means(self, groups: Ints, size: int) -> Floats:
        """For each group, the mean count in each slot of the day; NaN if it was never observed."""
        slots, width = self._slots, DAY_S // self._slots.length_s
        cells = (groups * width + slots.of_day)[slots.usable]
        counts, coverage = (
            np.bincount(cells, column[slots.usable], size * width)
            for column in (self._count, self._coverage)
        )
        return ratio(counts, coverage).reshape(size, width)

    def _sums(self, cells: Ints, taken: np.ndarray, size: int) -> Floats:
        sums = np.bincount(cells[taken], self._scaled[taken], size)
        return np.where(np.bincount(cells[taken], minlength=size) > 0, sums, np.nan)

    def _average(self, means: Floats) -> AverageDay:
        n = self._slots.an_hour
        hours = means.reshape(24, n).sum(axis=1) if n else np.full(24, np.nan)
        totals = {length: hours[first:last].sum() for length, (first, last) in TOTALS.items()}
        totals[24] = means.sum()
        return AverageDay(
            rounded(hours),
            dict(zip(totals, rounded(np.array([*totals.values()])), strict=True)),
            peak_of_average(means, self._slots, MORNING),
            peak_of_average(means, self._slots, EVENING),
        )


def _known_mean(rows: Floats) -> Floats:
    return ratio(np.nansum(rows, axis=0), (~np.isnan(rows)).sum(axis=0))
