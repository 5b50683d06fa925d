from datetime import datetime
from pathlib import Path

import click

from passby.cli.options import PATH, TIME, json_option
from passby.cli.terminal import print_json, print_table


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.argument("tally_file", type=PATH, metavar="[TALLY.csv]", required=False)
@click.option("--start", type=TIME, help="When offset_s was 0: the start of the video.")
@click.option("--set-aside", metavar="ID", help="Leave this tally out from now on.")
@click.option("--use", metavar="ID", help="Use this tally again.")
@json_option
def command(
    site_file: Path,
    tally_file: Path | None,
    start: datetime | None,
    set_aside: str | None,
    use: str | None,
    as_json: bool,
) -> None:
    """List the hub's tallies, or add one from a file.

    The file has the columns time (or offset_s), label and optionally direction.

    \b
    Example:
      passby tally site.toml video.csv --start 2027-03-01T08:00:00
    """
    from contextlib import closing
    from dataclasses import asdict, astuple, replace

    from central_hub.store.database import open_store
    from central_hub.store.tallies import set_standing
    from central_hub.teaching.lessons import add_tally
    from central_hub.teaching.next_step import next_step
    from central_hub.teaching.overview import node_rows, tally_overview
    from central_hub.teaching.tally_file import read_dated_taps
    from roadside.site import load_site

    site = load_site(site_file)
    with closing(open_store(site, create=False)) as db:
        if tally_file:
            add_tally(db, read_dated_taps(tally_file, site.time_zone, start))
        if set_aside:
            set_standing(db, set_aside, "set aside")
        if use:
            set_standing(db, use, "used")
        overview = tally_overview(db, site)
        step = next_step(db, overview, node_rows(db, site))
    tallies, classes = overview.rows, overview.classes
    if as_json:
        print_json({"tallies": list(map(asdict, tallies)), "classes": list(map(asdict, classes))})
        return
    local = (
        replace(row, start=datetime.fromisoformat(row.start).astimezone(site.time_zone).isoformat())
        for row in tallies
    )
    print_table(("tally", "start", "minutes", "taps", "matched", "standing"), map(astuple, local))
    click.echo()
    print_table(("class", "labelled", "needs more", "taught as"), map(astuple, classes))
    click.echo(f"\nNext: {step}")
