from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from passby.cli.file_options import file_options, motion_options, take_choices
from passby.cli.options import (
    PATH,
    TIME,
    Number,
    channel_options,
    json_option,
    lanes_option,
    model_option,
    option,
    pair_option,
)
from passby.cli.terminal import progress_bar

_PERCENT = Number(0, 100)
_CENTURY_S = 3e9


@click.command()
@click.argument("source", type=PATH, metavar="RECORDING|SITE.toml")
@click.argument("reference", type=PATH, metavar="[REFERENCE.csv]", required=False)
@click.option("--html", type=PATH, help="Save the result as one page, with plots.")
@click.option("--title", help="The page's title.")
@click.option("--place", help="Where the count was made.")
@click.option("--start", type=TIME, help="When the recording began, or when offset_s was 0.")
@click.option("--time-zone", help="Of times that give none.  [default: the site's, or UTC]")
@option(
    "--clock-ahead clock_ahead_s",
    Number(-_CENTURY_S, _CENTURY_S),
    None,
    "How far ahead the reference's clock is.  [default: found from the traffic]",
    metavar="SECONDS",
)
@click.option("--bin-minutes", type=click.IntRange(1), help="The length of a bin.")
@option("--count-error", _PERCENT, 5, "The largest error of the total count, in percent.")
@option("--found", _PERCENT, 90, "The percentage of tallied vehicles that must be counted.")
@option("--classed", _PERCENT, 90, "The percentage of those that must have the right class.")
@option("--direction", _PERCENT, 95, "The percentage of those that must have the right direction.")
@click.option("--groups", "by_group", is_flag=True, help="Compare only light and heavy.")
@channel_options
@pair_option
@lanes_option
@model_option
@click.option("--models", type=PATH, help="For a site's recordings: each node's model.")
@file_options
@motion_options
@click.option("--units", type=click.Choice(["kmh", "mph"]), help="Of the reference's speeds.")
@json_option
def command(
    source: Path,
    reference: Path | None,
    html: Path | None,
    title: str | None,
    place: str | None,
    start: datetime | None,
    time_zone: str | None,
    clock_ahead_s: float | None,
    bin_minutes: int | None,
    by_group: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare a count with a tally, or with another counter.

    The reference is a tally, or a tube's or radar's vehicles or interval counts. Its clock may be
    out. With none, a site uses its hub's latest tallies. It exits with 1 if the count fails.

    \b
    Examples:
      passby verify card tube.csv --time-zone Europe/Berlin --html check.html
      passby verify site.toml --count-error 3
    """
    from pydantic_core import to_json

    from central_hub.verification.comparison import Terms
    from central_hub.verification.results import Tolerances
    from passby.cli.verification_output import print_verification
    from passby.offline.verifying import PageOptions, ReplayOptions, verify

    tolerances = Tolerances(*(options.pop(field.name) / 100 for field in fields(Tolerances)))
    terms, choices = Terms(tolerances, by_group, bin_minutes, clock_ahead_s), take_choices(options)
    del options["units"]
    replay, page = ReplayOptions(**options), PageOptions(html, title, place)
    with progress_bar("Listening", hidden=as_json) as feedback:
        result = verify(source, reference, terms, start, time_zone, replay, choices, page, feedback)
    if as_json:
        print(to_json(result).decode())
    else:
        print_verification(result)
    if not result.passed:
        raise SystemExit(1)
