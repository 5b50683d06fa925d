from pathlib import Path

import click

from passby.cli.options import PATH, json_option
from passby.cli.terminal import print_json


@click.command()
@click.argument("site_file", type=PATH)
@click.argument("backup", type=PATH, required=False)
@json_option
def command(site_file: Path, backup: Path | None, as_json: bool) -> None:
    """Replace a stopped hub's store with a backup.

    With no BACKUP, it uses the site's newest. The current store is kept under another name.

    \b
    Example:
      passby restore site.toml /media/stick/ramp-7.db
    """
    from central_hub.store.backups import backup_dir, backups_of, restore
    from roadside.errors import UserError
    from roadside.site import load_site

    site = load_site(site_file)
    backup = backup or next(reversed(backups_of(site).values()), None)
    if not backup:
        raise UserError(backup_dir(site), f"holds no backup of {site.id}", "Name the file")
    aside = restore(site, backup)
    if as_json:
        print_json({"restored": str(backup), "former_store": aside and str(aside)})
    else:
        click.echo(f"Restored {backup}" + (f". The old store is now {aside}" if aside else ""))
