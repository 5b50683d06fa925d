"""What `passby forecast` does: read the counts, forecast them, and show the result."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import click

from central_hub.forecast.count_file import MAX_STEPS, Choices, read_counts
from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import MIN_COUNTS, Forecasts, backtest, forecast_ahead
from central_hub.forecast.scoring import coverage, mae, mape, naive_forecasts
from passby.cli.terminal import print_json, print_table
from roadside.errors import UserError


class ForecastRun:
    def __init__(self, files: Sequence[Path], choices: Choices, recipe: str) -> None:
        self._path, self._recipe = files[0], recipe
        self._is_site = self._path.suffix.lower() == ".toml"
        if self._is_site and (len(files) > 1 or choices != Choices()):
            raise click.UsageError("A site file goes alone, without the options for count files.")
        self.counts, what = _read_site(files[0]) if self._is_site else read_counts(files, choices)
        self._title = f"Vehicles in {self.counts.step_s // 60} minutes ({what})"
        if len(self.counts.observed_steps) < MIN_COUNTS:
            raise UserError(files[0], f"has fewer than {MIN_COUNTS} counts", "Count for longer")

    def ahead(self, steps: int | None) -> Forecasts:
        if steps and steps > self.counts.steps_per_day:
            raise click.UsageError(f"--steps goes up to a day, here {self.counts.steps_per_day}.")
        return forecast_ahead(self.counts, steps, self._recipe)

    def backtest(self, from_time: datetime) -> Forecasts:
        first = self.counts.first_step_from(from_time)
        earliest, last = self.counts.observed_steps[[MIN_COUNTS - 1, -1]]
        if not earliest < first <= last:
            start, end = (self.counts.time(step).isoformat() for step in (earliest, last))
            cause = "needs counts both before and after the start of the backtest"
            raise UserError(self._path, cause, f"Give --backtest a time after {start}, up to {end}")
        return backtest(self.counts, first, self._recipe)

    def print_rows(self, forecasts: Forecasts) -> None:
        bands = forecasts.expected, forecasts.low, forecasts.high, forecasts.actual
        rows = zip(forecasts.times, *(band.tolist() for band in bands), strict=True)
        for at, expected, low, high, actual in rows:
            stamp = _stamp(at.astimezone(UTC) if self._is_site else at)
            row = {"time": stamp, "forecast": expected, "low": low, "high": high}
            print_json(row if math.isnan(actual) else row | {"actual": actual})

    def print_steps(self, forecasts: Forecasts) -> None:
        steps = zip(forecasts.times, forecasts.expected, forecasts.low, forecasts.high, strict=True)
        rows = ((_stamp(at), *(f"{count:.0f}" for count in band)) for at, *band in steps)
        print_table(("time", "forecast", "90% from", "to"), rows, self._title)

    def print_comparison(self, forecasts: Forecasts, from_time: datetime) -> None:
        first = self.counts.first_step_from(from_time)
        other = "paper" if self._recipe == "default" else "default"
        methods = {
            self._recipe: forecasts.expected,
            other: backtest(self.counts, first, other).expected,
            **naive_forecasts(self.counts, first),
        }
        rows = []
        for method, expected in methods.items():
            errors = mae(expected, forecasts.actual), mape(expected, forecasts.actual)
            shown = (None if math.isnan(error) else f"{error:.2f}" for error in errors)
            rows.append((method, sum(not math.isnan(count) for count in expected), *shown))
        print_table(("one step ahead", "steps", "MAE", "MAPE %"), rows, self._title)
        held = f"{coverage(forecasts):.1%}"
        click.echo(f"The {self._recipe} recipe's 90% intervals held {held} of the counts.")


def _read_site(path: Path) -> tuple[Counts, str]:
    # These bring pydantic, which a count file does without.
    from central_hub.store.database import open_store
    from central_hub.store.forecast import site_counts
    from roadside.site import load_site

    site = load_site(path)
    with closing(open_store(site, create=False)) as db:
        return site_counts(site, db, time.time(), MAX_STEPS), f"site {site.id}"


def _stamp(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")
