from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH, TIME, json_option
from passby.cli.terminal import print_json


def _percent(name: str, default: float, meaning: str) -> Callable[[Any], Any]:
    share = click.FloatRange(0, 100)
    return click.option(
        name, type=share, default=default, metavar="PERCENT", show_default=True, help=meaning
    )


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.argument("tally_file", type=PATH, metavar="[TALLY.csv]", required=False)
@click.option("--start", type=TIME, help="When offset_s was 0: the start of the video.")
@_percent("--count-error", 5, "The most that the total may be over or under.")
@_percent("--found", 90, "The least of the tallied vehicles that must be counted.")
@_percent("--classed", 90, "The least of those that must have the right class.")
@_percent("--direction", 95, "The least of those that must have the right direction.")
@click.option("--groups", "by_group", is_flag=True, help="Judge only light against heavy.")
@json_option
def command(
    site_file: Path,
    tally_file: Path | None,
    start: datetime | None,
    by_group: bool,
    as_json: bool,
    **percents: float,
) -> None:
    """Hold the site's counts against a tally; exit 1 if it fails.

    With no file, it takes the hub's latest tallies. Vehicles that were trained on are left out.

    \b
    Example:
      passby verify site.toml --count-error 3
    """
    from contextlib import closing
    from dataclasses import asdict

    from central_hub.store.database import open_store
    from central_hub.teaching.verification import Tolerances, latest_visit, verify
    from passby.cli.verification_output import print_verification
    from roadside.site import load_site

    site = load_site(site_file)
    tolerances = Tolerances(**{name: percent / 100 for name, percent in percents.items()})
    with closing(open_store(site, create=False)) as db:
        if tally_file:
            from central_hub.teaching.tally_file import read_dated_taps

            tallies = [read_dated_taps(tally_file, site.time_zone, start)]
        else:
            tallies = latest_visit(db)
        verification = verify(db, tallies, tolerances, by_group)
    if as_json:
        print_json(asdict(verification))
    else:
        print_verification(verification)
    if not verification.passed:
        raise SystemExit(1)
