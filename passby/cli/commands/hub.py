from pathlib import Path

import click

from passby.cli.options import PATH


@click.command()
@click.argument("site_file", type=PATH)
def command(site_file: Path) -> None:
    """Run a site's hub: store votes, fuse them, publish vehicles.

    It runs until SIGTERM or Ctrl-C, and waits if the broker is not reachable.

    \b
    Example:
      passby hub site.toml
    """
    from central_hub.daemon import run_hub
    from roadside.site import load_site
    from roadside.system.service import become_service

    stop = become_service()
    run_hub(load_site(site_file), stop)
