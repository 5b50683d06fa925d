import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passby.cli.options import PATH, json_option
from passby.cli.terminal import print_json, print_table

if TYPE_CHECKING:
    from central_hub.correction import Correction
    from roadside.site import Site

_BEGINNING = "the beginning"


@click.command()
@click.argument("site_file", type=PATH)
@click.option("--correct", is_flag=True, help="Apply the site file's positions to the past.")
@click.option(
    "--from",
    "start",
    metavar="TIME",
    help="Correct from this local time. Default: since the wrong positions held.",
)
@click.option("--yes", is_flag=True, help="Make the correction without asking.")
@json_option
def command(site_file: Path, correct: bool, start: str | None, yes: bool, as_json: bool) -> None:
    """List a site's layouts, or correct a wrong position.

    To correct one, put the true position_m in the site file, and stop the hub. The command
    shows what would change, and asks before it changes anything.

    \b
    Example:
      passby layout site.toml --correct
    """
    from central_hub.correction import correct_layout
    from central_hub.reports.period import parse_period
    from roadside.site import load_site

    if (start or yes) and not correct:
        raise click.UsageError("--from and --yes need --correct.")
    site = load_site(site_file)
    if not correct:
        _list(site, as_json)
        return
    shown = []

    def confirm(correction: "Correction") -> bool:
        shown.append(correction)
        if as_json:
            return yes
        _show(site, correction)
        return yes or (sys.stdin.isatty() and click.confirm("Make this correction?"))

    start_s = parse_period(start, None, site.time_zone).start_s if start else None
    applied = correct_layout(site, start_s, confirm)
    if as_json:
        first = shown[0].start
        print_json(asdict(shown[0]) | {"start": first and first.isoformat(), "applied": applied})
    elif applied:
        click.echo("Corrected. Start the hub: it publishes the changes, and counts the bins again.")
    else:
        click.echo("Nothing has changed. Add --yes to make this correction.")


def _list(site: "Site", as_json: bool) -> None:
    from central_hub.store.database import open_store
    from central_hub.store.layouts import read_layouts
    from roadside.messages.message import utc

    with closing(open_store(site, create=False)) as db:
        layouts = read_layouts(db, site)
    rows = []
    for layout in layouts:
        since = utc(layout.from_s).astimezone(site.time_zone) if layout != layouts[0] else None
        start, one_way = since and since.isoformat(), layout.site.one_way
        if as_json:
            fields = {"id", "position_m", "formerly"}
            nodes = [node.model_dump(mode="json", include=fields) for node in layout.site.nodes]
            print_json(
                {"start": start, "one_way": one_way, "fusion": layout.fusion, "nodes": nodes}
            )
        places = ", ".join(f"{node.id} {node.position_m:g}" for node in layout.site.nodes)
        rows.append((start or _BEGINNING, layout.fusion, "yes" if one_way else "no", places))
    if not as_json:
        print_table(("from", "fusion", "one way", "nodes, with position_m"), rows)


def _show(site: "Site", correction: "Correction") -> None:
    start = correction.start.astimezone(site.time_zone) if correction.start else _BEGINNING
    moves = ((move.node, move.stored_m, move.corrected_m) for move in correction.moves)
    print_table(("node", "stored, m", "corrected, m"), moves, f"From {start}")
    before, after = correction.before, correction.after
    print_table(
        ("", "stored", "corrected"),
        [
            ("vehicles", before.vehicles, after.vehicles),
            ("mean speed, km/h", before.mean_speed_kmh, after.mean_speed_kmh),
        ],
    )
    click.echo(f"Vehicles revised, withdrawn or added: {correction.changed:,}")
    if correction.is_cut_short:
        click.echo("Earlier vehicles cannot be corrected, since their votes have been deleted.")
