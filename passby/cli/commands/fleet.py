from typing import TYPE_CHECKING, Any

import click

from passby.cli.broker_options import broker_options, link_to_every_site
from passby.cli.options import Number, json_option, option
from passby.cli.terminal import percent, print_json, print_table

if TYPE_CHECKING:
    from central_hub.centre.fleet import SiteRow

_HEADER = (
    *("site", "online", "nodes ok", "clock", "coverage", "version", "last vehicle"),
    *("status age", "faults"),
)
_UNWELL = 3  # 1 and 2 are errors of the command itself


@click.command()
@broker_options
@option("--wait quiet_s", Number(0.05, 600), 0.5, "Seconds to wait for another site.")
@click.option(
    "--check", is_flag=True, help=f"Exit with {_UNWELL} if a site is offline or has a fault."
)
@json_option
def command(quiet_s: float, check: bool, as_json: bool, **broker: Any) -> None:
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
        remedy = (
            "Check that a hub uses it, that this login may read passby/+/status, and that the"
            " broker keeps retained messages"
        )
        raise UserError(link.address, "shows no site", remedy)
    rows = [summarise(name, statuses[name], datetime.now(UTC)) for name in sorted(statuses)]
    if as_json:
        print_json(*(row.model_dump(mode="json") for row in rows))
    else:
        _print_rows(rows)
    if check and not all(row.is_well for row in rows):
        raise click.exceptions.Exit(_UNWELL)


def _age(age_s: float | None) -> str | None:
    if age_s is None:
        return None
    units = (86_400, "days"), (3600, "h"), (60, "min")
    size_s, unit = next((pair for pair in units if age_s >= 2 * pair[0]), (1, "s"))
    return f"{age_s // size_s:.0f} {unit}"


def _print_rows(rows: "list[SiteRow]") -> None:
    cells = (
        (
            row.site,
            "yes" if row.online else "no",
            None if row.nodes is None else f"{row.nodes_well}/{row.nodes}",
            row.clock,
            percent(row.coverage),
            row.version,
            row.last_vehicle and f"{row.last_vehicle:%Y-%m-%d %H:%M} UTC",
            _age(row.age_s),
            "; ".join(row.faults),
        )
        for row in rows
    )
    print_table(_HEADER, cells)
