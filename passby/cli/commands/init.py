from pathlib import Path

import click

from passby.cli.options import PATH

_NODE = """
[[nodes]]
id = "n{number}"
position_m = {position_m}
side = "{side}"
microphone = {{ device = "USB Audio", channel = 1 }}
# geophone = {{ serial = "/dev/serial/by-id/usb-adc", channel = 1 }}
"""


@click.command()
@click.argument("site_file", type=PATH, default="site.toml")
@click.option("--id", "site_id", default="site-1", show_default=True, help="The site's name.")
@click.option("--nodes", type=click.IntRange(1, 64), default=8, show_default=True)
@click.option(
    "--spacing",
    type=click.FloatRange(1, 1000),
    default=15.0,
    show_default=True,
    help="Metres between nodes.",
)
@click.option("--hub", default="hub.local", show_default=True, help="The hub's name or address.")
def command(site_file: Path, site_id: str, nodes: int, spacing: float, hub: str) -> None:
    """Write a commented site file to start from.

    \b
    Example:
      passby init site.toml --id ramp-7 --hub 192.168.7.1
    """
    import re
    from string import Template

    from roadside.errors import UserError
    from roadside.site.broker import HOST_PATTERN
    from roadside.site.section import NAME_PATTERN
    from roadside.storage.files import write_atomically
    from roadside.system.shipped import shipped

    if not re.fullmatch(NAME_PATTERN, site_id):
        raise click.UsageError("--id takes 1 to 64 letters, digits, '-', '_' or '.'.")
    if not re.fullmatch(HOST_PATTERN, hub):
        raise click.UsageError("--hub takes an IP address, or a host name in ASCII.")
    if site_file.suffix.lower() != ".toml":
        site_file /= "site.toml"
    if site_file.exists():
        raise UserError(site_file, "exists already", "Edit it, or name another file")
    text = Template((shipped("deploy") / "site.toml").read_text()).substitute(site=site_id, hub=hub)
    for index in range(nodes):
        side = "right" if index % 2 else "left"
        text += _NODE.format(number=index + 1, position_m=round(index * spacing, 2), side=side)
    write_atomically(site_file, text.encode())
    click.echo(f"Wrote {site_file}. Edit it, then run `passby provision {site_file}`.")
