from pathlib import Path

import click

from passby.cli.options import PATH


@click.command()
@click.argument("sites", nargs=-1, metavar="SITE.toml...")
@click.option("--out", type=PATH, help="Where to write.  [default: boards, or centre]")
@click.option("--replace", metavar="NODE|SITE", multiple=True, help="Revoke this password.")
@click.option("--centre", metavar="HOST", help="Provision the control centre at this address.")
@click.option("--store", metavar="URL", help="The centre's PostgreSQL.  [default: an SQLite file]")
def command(
    sites: tuple[str, ...],
    out: Path | None,
    replace: tuple[str, ...],
    centre: str | None,
    store: str | None,
) -> None:
    """Write a folder to install each board or the centre from.

    The first run makes a certificate authority and passwords. Later runs keep them, and renew the
    broker's certificate. With --centre, give the sites to add, as site files or ids.

    \b
    Examples:
      passby provision site.toml
      passby provision site.toml --replace n3
      passby provision --centre mqtt.example.org ramp-7 ramp-9
    """
    from passby.provisioning.boards import provision

    if centre:
        from passby.provisioning.centre import provision_centre

        server, *folders = provision_centre(centre, sites, out or Path("centre"), replace, store)
        click.echo(f"Copy {server} to the centre, and there run: sudo sh install.sh WHEELS")
        click.echo(f"{len(folders)} sites may log in. Each has a folder in {server.parent}/sites:")
        click.echo("put its `uplink` beside the site file, and add uplink.toml to that file.")
    elif len(sites) != 1 or store:
        raise click.UsageError("Give one site file, or use --centre.")
    else:
        site_file = Path(sites[0])
        for folder in provision(site_file, out or site_file.parent / "boards", replace):
            click.echo(folder)
        click.echo("Copy each to its board, and there run: sudo sh install.sh WHEELS")
    if replace:
        where = "the centre" if centre else "the hub"
        click.echo(f"The old password works until you have run install.sh on {where}.")
