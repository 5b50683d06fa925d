from typing import Any

import click

from passby.cli.broker_options import broker_options, link_to_every_site


@click.command()
@click.argument("store", metavar="FILE|postgresql://...")
@broker_options
@click.option(
    "--keep-vehicles-days",
    type=click.IntRange(1, 36_500),
    help="Delete older vehicles. Bins and alerts stay.  [default: keep all]",
)
def command(store: str, keep_vehicles_days: int | None, **broker: Any) -> None:
    """Copy every site's data into SQLite or PostgreSQL.

    It runs until SIGTERM or Ctrl-C, and asks each hub for any data that it missed. Several
    collectors share the sites of one database.

    \b
    Examples:
      passby collect centre.db --host mqtt.example.org --password-file centre.password
      passby collect postgresql:///passby --host mqtt.example.org --keep-vehicles-days 90
    """
    from central_hub.centre.collector import collect
    from roadside.system.service import become_service

    collect(store, link_to_every_site(**broker), become_service(), keep_vehicles_days)
