import click

from passby.cli.options import json_option
from passby.cli.terminal import print_json, print_table


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List audio inputs and serial ports, as a site file names them.

    \b
    Example:
      passby devices
    """
    from dataclasses import asdict, astuple

    from edge_node.capture.inventory import list_inputs

    inputs = list_inputs()
    if as_json:
        print_json(*map(asdict, inputs))
    elif inputs:
        print_table(("kind", "name", "channels", "Hz", "in the site file"), map(astuple, inputs))
    if not any(found.kind == "audio" for found in inputs):
        advice = "Plug one in, stop programs that use it, and check that you are in group audio."
        click.echo(f"No audio input was found. {advice}", err=True)
