from pathlib import Path

import click

from passby.cli.options import PATH


@click.command()
@click.argument("site_file", type=PATH)
@click.option("--out", type=PATH, help="Where to write.  [default: boards, beside the site file]")
@click.option("--replace", metavar="NODE", multiple=True, help="Revoke this node's password.")
def command(site_file: Path, out: Path | None, replace: tuple[str, ...]) -> None:
    """Write a folder to install each board from.

    The first run makes the site's certificate authority and passwords, beside the site file.
    Later runs keep them, and renew the broker's certificate.

    \b
    Examples:
      passby provision site.toml
      passby provision site.toml --replace n3
    """
    from passby.provisioning.boards import provision

    for folder in provision(site_file, out or site_file.parent / "boards", replace):
        click.echo(folder)
    click.echo("Copy each to its board, and there run: sudo sh install.sh WHEELS")
    if replace:
        click.echo("The old password works until you have run install.sh on the hub.")
