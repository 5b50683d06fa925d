"""Counts at even steps, and the clock that traffic follows."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Self

import numpy as np
from numpy.typing import NDArray

from central_hub.counts.local_time import DAY_S, HOUR_S, offsets_s

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Counts:
    """With no `zone`, times are plain clock readings and every offset is zero."""

    start_s: int
    step_s: int  # divides a day
    values: Floats  # NaN where nothing was observed
    offsets_s: Indices  # the local clock's lead on UTC at each step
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
