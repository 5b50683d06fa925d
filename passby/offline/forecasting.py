"""Forecasts from count files, or from a site's store."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from central_hub.counts.files.choices import NO_CHOICES, Choices
from central_hub.forecast.count_file import MAX_STEPS, read_counts
from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import MIN_COUNTS, Forecasts, backtest, forecast_ahead
from central_hub.forecast.scoring import mae, mape, naive_forecasts
from passby.offline.options import OptionError
from roadside.errors import UserError


class CountHistory:
    def __init__(
        self, files: Sequence[Path], choices: Choices, bin_minutes: int | None = None
    ) -> None:
        self._path = files[0]
        self._is_site = self._path.suffix.lower() == ".toml"
        if self._is_site and (len(files) > 1 or choices != NO_CHOICES or bin_minutes):
            raise OptionError(files[0], "is a site file", "Leave out the count files and options")
        self.counts, what = (
            _read_site(files[0]) if self._is_site else read_counts(files, choices, bin_minutes)
        )
        self.title = f"Vehicles in {self.counts.step_s // 60} minutes ({what})"
        if len(self.counts.observed_steps) < MIN_COUNTS:
            raise UserError(files[0], f"has fewer than {MIN_COUNTS} counts", "Count for longer")

    def forecast(self, recipe: str, steps: int | None, from_time: datetime | None) -> Forecasts:
        """The steps to come, or with `from_time` a backtest."""
        if steps and from_time:
            raise OptionError("--backtest", "looks one step ahead", "Leave out --steps")
        if steps and steps > (most := self.counts.steps_per_day):
            raise OptionError("--steps", f"goes up to a day, here {most}", "Ask for fewer")
        if not from_time:
            return forecast_ahead(self.counts, steps, recipe)
        first = self.counts.first_step_from(from_time)
        earliest, last = self.counts.observed_steps[[MIN_COUNTS - 1, -1]]
        if not earliest < first <= last:
            start, end = (self.counts.time(step).isoformat() for step in (earliest, last))
            cause = "needs counts both before and after the start of the backtest"
            raise UserError(self._path, cause, f"Give --backtest a time after {start}, up to {end}")
        return backtest(self.counts, first, recipe)

    def rows(self, forecasts: Forecasts) -> Iterator[dict[str, Any]]:
        bands = forecasts.expected, forecasts.low, forecasts.high, forecasts.actual
        rows = zip(forecasts.times, *(band.tolist() for band in bands), strict=True)
        for at, expected, low, high, actual in rows:
            stamp = iso_time(at.astimezone(UTC) if self._is_site else at)
            row = {"time": stamp, "forecast": expected, "low": low, "high": high}
            yield row if math.isnan(actual) else row | {"actual": actual}

    def errors(
        self, recipe: str, forecasts: Forecasts, from_time: datetime
    ) -> Iterator[tuple[str, int, float, float]]:
        """The steps, MAE and MAPE of a backtest, of the other recipe and of the naive methods."""
        first = self.counts.first_step_from(from_time)
        other = "paper" if recipe == "default" else "default"
        methods = {recipe: forecasts.expected, other: backtest(self.counts, first, other).expected}
        for method, expected in (methods | naive_forecasts(self.counts, first)).items():
            steps = sum(not math.isnan(count) for count in expected)
            yield method, steps, mae(expected, forecasts.actual), mape(expected, forecasts.actual)


def _read_site(path: Path) -> tuple[Counts, str]:
    # These import pydantic, which a count file does not need.
    from central_hub.store.database import open_store
    from central_hub.store.forecast import site_counts
    from roadside.site import load_site

    site = load_site(path)
    with closing(open_store(site, create=False)) as db:
        return site_counts(site, db, time.time(), MAX_STEPS), f"site {site.id}"


def iso_time(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")
