from pathlib import Path

import click

from passby.cli.options import PATH, json_option, option
from passby.cli.terminal import percent, print_json, print_table, progress_bar


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.option("--roll-back", is_flag=True, help="Restore the previous models.")
@click.option("--status", is_flag=True, help="Only show each node's model and score.")
@option("--wait wait_s", click.FloatRange(0), 300, "Seconds to wait. The nodes continue after it.")
@json_option
def command(site_file: Path, roll_back: bool, status: bool, wait_s: float, as_json: bool) -> None:
    """Train the running nodes on the hub's tallies.

    It exits with 1 if a node has not finished, or could not use the labels.

    \b
    Example:
      passby teach site.toml
    """
    from dataclasses import asdict

    from passby.offline.teaching import teach
    from roadside.site import load_site

    if roll_back and status:
        raise click.UsageError("Give --roll-back or --status, not both.")
    with progress_bar("Waiting for the nodes") as feedback:
        rows, succeeded = teach(load_site(site_file), roll_back, status, wait_s, feedback)
    if as_json:
        print_json(*map(asdict, rows))
    else:
        cells = ((r.node, r.model, percent(r.score), r.state) for r in rows)
        print_table(("node", "model", "score", "state"), cells)
    if not succeeded:
        raise SystemExit(1)
