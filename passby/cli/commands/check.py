from pathlib import Path

import click

from passby.cli.options import PATH, Number, json_option, option
from passby.cli.terminal import level_meters, print_json, progress_bar

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@click.argument("site_file", metavar="SITE.toml", type=PATH)
@click.argument("node_id", required=False)
@option("--seconds", Number(1), None, "How long to listen.  [default: 5; with a pair, 60]")
@json_option
def command(site_file: Path, node_id: str | None, seconds: float | None, as_json: bool) -> None:
    """Test a node or a whole site, with a remedy for each failure.

    On a node's board, with its service stopped, it shows live levels and tests the site file,
    sensors, model, clock, disk and broker. With no NODE_ID, on the hub, it tests the broker, the
    hub and each node's health, and uses passing traffic to find installation mistakes.

    \b
    Examples:
      passby check site.toml n1
      passby check site.toml
    """
    import logging
    from dataclasses import asdict

    from passby.checks.site import run_checks
    from roadside.errors import UserError
    from roadside.site import load_site

    logging.disable(logging.WARNING)  # each problem is shown once, as a result
    site = load_site(site_file)
    failed = []
    for one in run_checks(site, node_id, seconds, level_meters, progress_bar):
        if one.result == "failed":
            failed.append(one.check)
        if as_json:
            print_json(asdict(one))
        else:
            status = click.style(f"{one.result:<8}", fg=_COLOURS[one.result])
            remedy = f". {one.remedy}." if one.remedy else ""
            click.echo(f"{status}{one.check:<11} {one.detail}{remedy}")
    if failed:
        cause = f"failed on {', '.join(dict.fromkeys(failed))}"
        raise UserError("check", cause, "Follow each remedy, and check again")
