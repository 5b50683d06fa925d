from datetime import datetime
from pathlib import Path

import click

from passby.cli.plot_option import plot_option
from passby.cli.terminal import PATH, TIME, json_option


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
    type=TIME,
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
    from passby.cli.forecast_output import ForecastRun

    conditions = tuple(condition.partition("=")[::2] for condition in where)
    run = ForecastRun(files, Choices(column, dates, conditions, bin_minutes), recipe)
    forecasts = run.backtest(from_time) if from_time else run.ahead(steps)
    if plot:
        from central_hub.forecast.plot import plot_forecasts

        plot_forecasts(plot, run.counts, forecasts)
    if as_json:
        run.print_rows(forecasts)
    elif from_time:
        run.print_comparison(forecasts, from_time)
    else:
        run.print_steps(forecasts)
