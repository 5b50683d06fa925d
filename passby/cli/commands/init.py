from typing import Any

import click

from passby.cli.options import PATH, Number, option


@click.command()
@click.argument("site_file", type=PATH, default="site.toml")
@click.option("--id", "site_id", default="site-1", show_default=True, help="The site's name.")
@click.option("--nodes", type=click.IntRange(1, 64), default=8, show_default=True)
@option("--spacing", Number(1, 1000), 15.0, "Metres between nodes.")
@click.option("--hub", default="hub.local", show_default=True, help="The hub's name or address.")
def command(**options: Any) -> None:
    """Write a commented site file to start from.

    \b
    Example:
      passby init site.toml --id ramp-7 --hub 192.168.7.1
    """
    from passby.provisioning.site_file import write_site_file

    site_file = write_site_file(**options)
    click.echo(f"Wrote {site_file}. Edit it, then run `passby provision {site_file}`.")
