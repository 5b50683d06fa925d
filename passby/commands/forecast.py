import math
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passby.plot_option import plot_option
from passby.terminal import PATH, json_option, print_json, print_table

if TYPE_CHECKING:
    from central_hub.forecast.count_file import Choices
    from central_hub.forecast.counts import Counts
    from central_hub.forecast.forecasting import Forecasts


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not like 2018-01-31 or 2018-01-31T08:00.") from None


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="SITE.toml | COUNTS.csv...")
@click.option("--column", metavar="NAME", help="The column of counts, if that is unclear.")
@click.option("--where", metavar="COLUMN=VALUE", multiple=True, help="Read only these rows.")
@click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/03.")
@click.option(
    "--bin-minutes",
    type=click.Choice([1, 5, 10, 15, 30, 60]),
    help="Each row is one vehicle: count them in bins of this length.",
)
@click.option("--steps", type=click.IntRange(1), help="Up to a day's worth.  [default: an hour's]")
@click.option(
    "--backtest",
    "from_time",
    type=_time,
    metavar="FROM_DATE",
    help="Forecast each step from this date (2018-01-31) or time on, from earlier counts only.",
)
@click.option(
    "--recipe",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="`paper` is an SVR on the last four counts.",
)
@plot_option
@json_option
def command(
    files: tuple[Path, ...],
    column: str | None,
    where: tuple[str, ...],
    dates: str | None,
    bin_minutes: int | None,
    steps: int | None,
    from_time: datetime | None,
    recipe: str,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Forecast traffic flow, with 90% intervals.

    Give a site, whose hub has counted, or count files as an agency publishes them.

    \b
    Examples:
      passby forecast site.toml
      passby forecast counts.csv --steps 24 --json
      passby forecast counts.csv --backtest 2018-01-01 --plot backtest.png
    """
    if from_time and steps:
        raise click.UsageError("A backtest looks one step ahead; leave out --steps.")
    if not all("=" in condition for condition in where):
        raise click.UsageError("--where takes COLUMN=VALUE.")

    from central_hub.forecast.count_file import Choices

    conditions = tuple(condition.partition("=")[::2] for condition in where)
    counts, what = _read(files, Choices(column, dates, conditions, bin_minutes))
    first = counts.first_step_from(from_time) if from_time else None
    forecasts = _forecast(files[0], counts, first, steps, recipe)
    if plot:
        from central_hub.forecast.plot import plot_forecasts

        plot_forecasts(plot, counts, forecasts)

    times = forecasts.times
    if as_json and _is_site(files[0]):
        times = [time.astimezone(UTC) for time in times]
    columns: dict[str, list[object]] = {
        "time": [time.isoformat().replace("+00:00", "Z") for time in times],
        "forecast": forecasts.expected.tolist(),
        "low": forecasts.low.tolist(),
        "high": forecasts.high.tolist(),
    }
    if first is not None:
        columns["actual"] = forecasts.actual.tolist()
    rows = zip(*columns.values(), strict=True)
    title = f"Vehicles in {counts.step_s // 60} minutes ({what})"
    if as_json:
        for row in rows:
            print_json(dict(zip(columns, row, strict=True)))
    elif first is None:
        rounded = ((time, *(f"{count:.0f}" for count in band)) for time, *band in rows)
        print_table(("time", "forecast", "90% from", "to"), rounded, title)
    else:
        _compare(counts, first, recipe, forecasts, title)


def _is_site(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _read(files: tuple[Path, ...], choices: "Choices") -> tuple["Counts", str]:
    from central_hub.forecast.count_file import MAX_STEPS, Choices, read_counts

    if not _is_site(files[0]):
        return read_counts(files, choices)
    if len(files) > 1 or choices != Choices():
        raise click.UsageError("A site file goes alone, without the options for count files.")

    import time
    from contextlib import closing

    from central_hub.forecast.site_counts import site_counts
    from central_hub.store.database import open_store
    from roadside.site import load_site

    site = load_site(files[0])
    with closing(open_store(site, create=False)) as db:
        return site_counts(site, db, time.time(), MAX_STEPS), f"site {site.id}"


def _forecast(
    path: Path, counts: "Counts", first: int | None, steps: int | None, recipe: str
) -> "Forecasts":
    from central_hub.forecast.forecasting import MIN_COUNTS, backtest, forecast_ahead
    from roadside.errors import UserError

    observed = counts.observed_steps
    if len(observed) < MIN_COUNTS:
        raise UserError(path, f"has fewer than {MIN_COUNTS} counts", "Count for longer first")
    if first is None:
        if steps and steps > counts.steps_per_day:
            raise click.UsageError(f"--steps goes up to a day, here {counts.steps_per_day}.")
        return forecast_ahead(counts, steps, recipe)
    if not observed[MIN_COUNTS - 1] < first <= observed[-1]:
        start, end = (counts.time(step).isoformat() for step in observed[[MIN_COUNTS - 1, -1]])
        cause = "needs counts both before and after the start of the backtest"
        raise UserError(path, cause, f"Give --backtest a time after {start}, up to {end}")
    return backtest(counts, first, recipe)


def _compare(counts: "Counts", first: int, recipe: str, forecasts: "Forecasts", title: str) -> None:
    from central_hub.forecast.forecasting import backtest
    from central_hub.forecast.scoring import coverage, mae, mape, naive_forecasts

    other = "paper" if recipe == "default" else "default"
    methods = {
        recipe: forecasts.expected,
        other: backtest(counts, first, other).expected,
        **naive_forecasts(counts, first),
    }
    rows = []
    for method, expected in methods.items():
        errors = mae(expected, forecasts.actual), mape(expected, forecasts.actual)
        shown = (None if math.isnan(error) else f"{error:.2f}" for error in errors)
        rows.append((method, sum(not math.isnan(count) for count in expected), *shown))
    print_table(("one step ahead", "steps", "MAE", "MAPE %"), rows, title)
    click.echo(f"The {recipe} recipe's 90% intervals held {coverage(forecasts):.1%} of the counts.")
