import click

from passby.cli.terminal import json_option, print_json, print_table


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
        for found in inputs:
            print_json(asdict(found))
    elif inputs:
        print_table(("kind", "name", "channels", "Hz", "in the site file"), map(astuple, inputs))
    if not any(found.kind == "audio" for found in inputs):
        advice = "Plug one in, stop what uses it, and check that you are in the group audio."
        click.echo(f"No audio input was found. {advice}", err=True)
