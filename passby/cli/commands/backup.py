from pathlib import Path

import click

from passby.cli.options import PATH, json_option
from passby.cli.terminal import print_json


@click.command()
@click.argument("site_file", type=PATH)
@click.argument("file", type=PATH, required=False)
@json_option
def command(site_file: Path, file: Path | None, as_json: bool) -> None:
    """Copy a hub's store, even while the hub runs.

    With no FILE, the copy is kept with the scheduled backups.

    \b
    Example:
      passby backup site.toml /media/stick/ramp-7.db
    """
    from central_hub.store.backups import back_up, back_up_in_turn
    from roadside.site import load_site

    site = load_site(site_file)
    if file:
        back_up(site, file)
    else:
        file = back_up_in_turn(site)
    if as_json:
        print_json({"backup": str(file)})
    else:
        click.echo(f"Backed up to {file}")
