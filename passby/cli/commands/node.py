from pathlib import Path

import click

from passby.cli.options import PATH


@click.command()
@click.argument("site_file", metavar="SITE.toml", type=PATH)
@click.argument("node_id")
def command(site_file: Path, node_id: str) -> None:
    """Run one node: listen, and send a vote for each pass.

    It runs until it is stopped. A `file` sensor plays once, in real time.

    \b
    Example:
      passby node site.toml n1
    """
    from roadside.system.service import become_service

    stop = become_service()

    from edge_node.daemon import run_node
    from roadside.site import load_site

    run_node(load_site(site_file), node_id, stop)
