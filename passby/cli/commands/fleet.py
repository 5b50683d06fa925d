from typing import Any

import click

from passby.cli.broker_options import broker_options, link_to_every_site
from passby.cli.options import json_option, option
from passby.cli.terminal import percent, print_json, print_table

_HEADER = "site", "online", "nodes ok", "clock", "coverage", "version", "last vehicle", "faults"


@click.command()
@broker_options
@option("--wait quiet_s", click.FloatRange(0.05, 600), 0.5, "Seconds to wait for another site.")
@json_option
def command(quiet_s: float, as_json: bool, **broker: Any) -> None:
    """Show every site on a broker in one table.

    \b
    Example:
      passby fleet --host mqtt.example.org --password-file centre.password
    """
    from datetime import UTC, datetime

    from central_hub.centre.fleet import gather, summarise
    from roadside.errors import UserError

    with link_to_every_site(**broker) as link:
        statuses = gather(link, quiet_s)
    if not statuses:
        remedy = "Check that a hub uses it and that this login may read passby/+/status"
        raise UserError(link.address, "shows no site", remedy)
    rows = [summarise(name, statuses[name], datetime.now(UTC)) for name in sorted(statuses)]
    if as_json:
        print_json(*(row.model_dump(mode="json") for row in rows))
        return
    cells = (
        (
            row.site,
            "yes" if row.online else "no",
            None if row.nodes is None else f"{row.nodes_well}/{row.nodes}",
            row.clock,
            percent(row.coverage),
            row.version,
            row.last_vehicle and f"{row.last_vehicle:%Y-%m-%d %H:%M} UTC",
            "; ".join(row.faults),
        )
        for row in rows
    )
    print_table(_HEADER, cells)
