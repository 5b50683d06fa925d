from pathlib import Path
from typing import Any

import click

from passby.cli.broker_options import broker_options, link_to_every_site
from passby.cli.options import PATH


@click.command()
@click.argument("database", type=PATH)
@broker_options
def command(database: Path, **broker: Any) -> None:
    """Copy every site's vehicles and bins into an SQLite file.

    It runs until SIGTERM or Ctrl-C, and asks each hub for any data that it missed.

    \b
    Example:
      passby collect centre.db --host mqtt.example.org --password-file centre.password
    """
    from central_hub.centre.collector import collect
    from roadside.system.service import become_service

    collect(database, link_to_every_site(**broker), become_service())
