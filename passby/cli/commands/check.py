from pathlib import Path

import click

from passby.cli.terminal import PATH, json_option, print_json

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@click.argument("site_file", metavar="SITE.toml", type=PATH)
@click.argument("node_id", required=False)
@click.option(
    "--seconds",
    type=click.FloatRange(1),
    default=5,
    show_default=True,
    help="How long to watch a node's levels.",
)
@json_option
def command(site_file: Path, node_id: str | None, seconds: float, as_json: bool) -> None:
    """Test a node or a whole site, with a remedy for each failure.

    On a node's board, with its service stopped, it shows live levels and tests the site file,
    sensors, model, clock, disk and broker. With no NODE_ID, on the hub, it tests the broker, the
    hub and each node's health, and uses passing traffic to find mistakes of installation.

    \b
    Examples:
      passby check site.toml n1
      passby check site.toml
    """
    import logging
    from dataclasses import asdict
    from itertools import chain

    from passby.checks.board import check_node
    from passby.checks.result import CheckResult
    from roadside.errors import UserError
    from roadside.site import load_site

    logging.disable(logging.WARNING)  # each problem is told once, as a result
    site = load_site(site_file)
    if node_id:
        results = check_node(site, site.node(node_id), seconds)
    else:
        from passby.checks.site import check_site

        results = check_site(site, seconds)
    failed = []
    for one in chain(
        [CheckResult("site file", "ok", f"{site.id}, {len(site.nodes)} node(s)")], results
    ):
        if one.result == "failed":
            failed.append(one.check)
        if as_json:
            print_json(asdict(one))
        else:
            verdict = click.style(f"{one.result:<8}", fg=_COLOURS[one.result])
            remedy = f". {one.remedy}." if one.remedy else ""
            click.echo(f"{verdict}{one.check:<11} {one.detail}{remedy}")
    if failed:
        cause = f"failed on {', '.join(dict.fromkeys(failed))}"
        raise UserError("check", cause, "Follow each remedy, and check again")
