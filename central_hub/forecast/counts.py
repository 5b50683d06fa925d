"""Counts at even steps, and the clock that traffic follows."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, Self

import numpy as np

from central_hub.counts.bin_table import WHOLE
from central_hub.counts.local_time import DAY_S, HOUR_S, offsets_s
from roadside.arrays import Floats, Indices

_LEAST_COVERAGE = 0.8  # a step with more is scaled up; any other is a gap


@dataclass(frozen=True)
class Counts:
    """With no `zone`, times are plain clock readings and every offset is zero."""

    start_s: int
    step_s: int  # divides a day
    values: Floats  # NaN where nothing was observed
    offsets_s: Indices  # the UTC offset at each step
    zone: tzinfo | None  # gives the offsets of steps to come

    def __len__(self) -> int:
        return len(self.values)

    @property
    def steps_per_day(self) -> int:
        return DAY_S // self.step_s

    @property
    def steps_per_hour(self) -> float:
        return HOUR_S / self.step_s

    @property
    def clock_s(self) -> Indices:
        return self.start_s + self.step_s * np.arange(len(self)) + self.offsets_s

    @property
    def hours(self) -> Indices:
        return self.clock_s % DAY_S // HOUR_S

    @property
    def observed_steps(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.values))

    def time(self, step: int) -> datetime:
        offset = timedelta(seconds=int(self.offsets_s[step]))
        time = datetime.fromtimestamp(self.start_s + int(step) * self.step_s, timezone(offset))
        return time if self.zone else time.replace(tzinfo=None)

    def first_step_from(self, time: datetime) -> int:
        """A time with no offset is read on the counts' own clock."""
        times_s = self.clock_s - (self.offsets_s if time.tzinfo and self.zone else 0)
        wanted = time if time.tzinfo and self.zone else time.replace(tzinfo=UTC)
        return int(np.append(times_s >= wanted.timestamp(), True).argmax())

    def since(self, step: int) -> Self:
        return replace(
            self,
            start_s=self.start_s + step * self.step_s,
            values=self.values[step:],
            offsets_s=self.offsets_s[step:],
        )

    def extended(self, steps: int) -> Self:
        """With further steps, not yet observed."""
        times_s = self.start_s + self.step_s * np.arange(len(self), len(self) + steps)
        return replace(
            self,
            values=np.append(self.values, np.full(steps, np.nan)),
            offsets_s=np.append(self.offsets_s, offsets_s(times_s, self.zone or UTC)),
        )


def counts_from_bins(bins: list[Any], end_s: int, step_s: int, zone: tzinfo) -> Counts:
    """Each bin is its start, end, count and coverage. One of another width is shared out."""
    starts_s, ends_s, counts, coverages = np.array(bins or [(end_s - 1, end_s, 0, 0)], float).T
    edges_s = np.arange(end_s, starts_s[0] - step_s, -step_s)[::-1].astype(np.int64)

    def by_step(amounts: Floats) -> Floats:
        totals = amounts.cumsum()
        moments_s = np.column_stack([starts_s, ends_s]).ravel()
        so_far = np.column_stack([totals - amounts, totals]).ravel()
        return np.diff(np.interp(edges_s, moments_s, so_far))

    heard = (by_step(coverages * (ends_s - starts_s)) / step_s).round(6)
    heard[heard >= WHOLE] = 1  # so little is often lost samples, which lose no vehicle
    values = by_step(counts) / np.where(heard >= _LEAST_COVERAGE, heard, np.nan)
    offsets = offsets_s(edges_s[:-1], zone)
    return Counts(int(edges_s[0]), step_s, values, offsets, zone)
