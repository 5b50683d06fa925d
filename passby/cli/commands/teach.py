from pathlib import Path

import click

from passby.cli.options import PATH, Number, json_option, option
from passby.cli.terminal import percent, print_json, print_table, progress_bar


@click.command()
@click.argument("site_file", type=PATH, metavar="SITE.toml")
@click.option("--roll-back", is_flag=True, help="Restore the models from before the last training.")
@click.option("--undo", metavar="ID", help="Roll back this training, and all after it.")
@click.option("--status", is_flag=True, help="Only show the nodes and the latest trainings.")
@option("--wait wait_s", Number(0), 300, "Seconds to wait. The nodes continue after it.")
@json_option
def command(
    site_file: Path, roll_back: bool, undo: str | None, status: bool, wait_s: float, as_json: bool
) -> None:
    """Train the running nodes on the hub's tallies.

    It exits with 1 if a node has not finished, or could not use the labels.

    \b
    Example:
      passby teach site.toml
    """
    from dataclasses import asdict

    from passby.offline import teaching
    from roadside.site import load_site

    if roll_back + status + bool(undo) > 1:
        raise click.UsageError("Give only one of --roll-back, --undo and --status.")
    site = load_site(site_file)
    with progress_bar("Waiting for the nodes") as feedback:
        if status:
            state = teaching.teaching_status(site)
        elif roll_back or undo:
            state = teaching.undo(site, undo, wait_s, feedback)
        else:
            state = teaching.teach(site, wait_s, feedback)
    if state.done:
        click.echo(state.done, err=True)
    if as_json:
        print_json(*map(asdict, state.nodes))
    else:
        cells = ((r.node, r.model, percent(r.score), r.state) for r in state.nodes)
        print_table(("node", "model", "score", "state"), cells)
        if status and state.lessons:
            click.echo()
            history = ((r.id, r.time, r.taps, r.serving, r.result) for r in state.lessons)
            print_table(("training", "time", "taps", "nodes using it", "result"), history)
        click.echo(f"\nNext: {state.next_step}")
    if not state.succeeded:
        raise SystemExit(1)
