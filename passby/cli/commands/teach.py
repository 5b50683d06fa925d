from pathlib import Path

import click

from passby.cli.options import PATH, json_option
from passby.cli.terminal import print_json, print_table, progress_bar

_POLL_S = 0.25


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.option("--roll-back", is_flag=True, help="Put back the models from before the last lesson.")
@click.option("--status", is_flag=True, help="Only show each node's model and score.")
@click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0),
    default=300,
    metavar="SECONDS",
    show_default=True,
    help="For the nodes to finish. They go on afterwards.",
)
@json_option
def command(site_file: Path, roll_back: bool, status: bool, wait_s: float, as_json: bool) -> None:
    """Have the running nodes train on the hub's tallies.

    It exits with 1 if a node has not finished, or could not use the labels.

    \b
    Example:
      passby teach site.toml
    """
    import time
    from contextlib import closing
    from dataclasses import asdict

    from central_hub.store.database import open_store
    from central_hub.teaching import lessons
    from central_hub.teaching.overview import node_rows
    from roadside.site import load_site

    if roll_back and status:
        raise click.UsageError("Give --roll-back or --status, not both.")
    site = load_site(site_file)
    with (
        closing(open_store(site, create=False)) as db,
        progress_bar("Waiting for the nodes") as feedback,
    ):
        if roll_back:
            lessons.roll_back(db)
        lesson = None if status or roll_back else lessons.teach(db)
        deadline_s = time.monotonic() + (0 if status else wait_s)
        while True:
            rows = node_rows(db, site)
            if lesson:
                lessons.raise_if_refused(db, lesson)
            if not any(row.busy for row in rows) or time.monotonic() >= deadline_s:
                break
            feedback.progress(sum(not row.busy for row in rows) / len(rows))
            time.sleep(_POLL_S)
    if as_json:
        print_json(*map(asdict, rows))
    else:
        cells = ((r.node, r.model, r.score and f"{r.score:.0%}", r.state) for r in rows)
        print_table(("node", "model", "score", "state"), cells)
    unfinished = not status and any(row.busy for row in rows)
    if unfinished or (lesson and any(row.verdict not in ("taken", "no_better") for row in rows)):
        raise SystemExit(1)
