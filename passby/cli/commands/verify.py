from datetime import datetime
from pathlib import Path

import click

from passby.cli.options import PATH, TIME, json_option, option
from passby.cli.terminal import print_json

_PERCENT = click.FloatRange(0, 100)


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.argument("tally_file", type=PATH, metavar="[TALLY.csv]", required=False)
@click.option("--start", type=TIME, help="When offset_s was 0: the start of the video.")
@option("--count-error", _PERCENT, 5, "The largest error of the total count, in percent.")
@option("--found", _PERCENT, 90, "The percentage of tallied vehicles that must be counted.")
@option("--classed", _PERCENT, 90, "The percentage of those that must have the right class.")
@option("--direction", _PERCENT, 95, "The percentage of those that must have the right direction.")
@click.option("--groups", "by_group", is_flag=True, help="Compare only light and heavy.")
@json_option
def command(
    site_file: Path,
    tally_file: Path | None,
    start: datetime | None,
    by_group: bool,
    as_json: bool,
    **percents: float,
) -> None:
    """Compare the site's counts with a manual count.

    With no file, it uses the hub's latest tallies. Vehicles used in training are left out.
    It exits with 1 if the site fails.

    \b
    Example:
      passby verify site.toml --count-error 3
    """
    from contextlib import closing
    from dataclasses import asdict

    from central_hub.store.classing import record_check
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
        record_check(db, verification.passed)
    if as_json:
        print_json(asdict(verification))
    else:
        print_verification(verification)
    if not verification.passed:
        raise SystemExit(1)
