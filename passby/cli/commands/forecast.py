import math
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click

from passby.cli.file_options import file_options, take_choices
from passby.cli.options import PATH, TIME, json_option, option, plot_option
from passby.cli.terminal import print_json, print_table
from passby.offline.options import BinMinutes


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="SITE.toml | COUNTS.csv...")
@file_options
@option("--bin-minutes", click.Choice(get_args(BinMinutes)), None, "Bins for a vehicle list.")
@click.option("--steps", type=click.IntRange(1), help="Steps ahead, up to a day.  [default: 1 h]")
@option("--backtest from_time", TIME, None, "Test the forecasts from this date on.")
@option("--recipe", click.Choice(["default", "paper"]), "default", "`paper` is a simple SVR.")
@plot_option
@json_option
def command(
    files: tuple[Path, ...],
    bin_minutes: int | None,
    steps: int | None,
    from_time: datetime | None,
    recipe: str,
    plot: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Forecast traffic flow, with 90% intervals.

    Give the site file of a hub that has counts, or count files as an agency publishes them. A file
    with one row for each vehicle is first counted in bins. --backtest forecasts each past step
    from earlier counts only.

    \b
    Examples:
      passby forecast site.toml
      passby forecast counts.csv --steps 24 --json
      passby forecast counts.csv --backtest 2018-01-01 --plot backtest.png
    """
    from central_hub.forecast.scoring import coverage
    from passby.offline.forecasting import CountHistory, iso_time

    history = CountHistory(files, take_choices(choices), bin_minutes)
    forecasts = history.forecast(recipe, steps, from_time)
    if plot:
        from central_hub.forecast.plot import plot_forecasts

        plot_forecasts(plot, history.counts, forecasts)
    if as_json:
        print_json(*history.rows(forecasts))
    elif from_time:
        errors = [
            (method, count, *(None if math.isnan(error) else f"{error:.2f}" for error in both))
            for method, count, *both in history.errors(recipe, forecasts, from_time)
        ]
        print_table(("one step ahead", "steps", "MAE", "MAPE %"), errors, history.title)
        click.echo(f"{coverage(forecasts):.1%} of the counts were inside the 90% intervals.")
    else:
        bands = zip(forecasts.times, forecasts.expected, forecasts.low, forecasts.high, strict=True)
        rows = ((iso_time(at), *(f"{count:.0f}" for count in band)) for at, *band in bands)
        print_table(("time", "forecast", "90% from", "to"), rows, history.title)
