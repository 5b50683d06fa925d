import click

from passby.terminal import json_option


@click.command()
@click.option(
    "--duration",
    "duration_s",
    type=click.FloatRange(0, min_open=True),
    default=float("inf"),
    metavar="SECONDS",
    help="When to stop.  [default: at Ctrl-C]",
)
@json_option
def command(duration_s: float, as_json: bool) -> None:
    """Watch eight nodes and a hub count simulated traffic.

    It needs no hardware, runs its own broker on this machine, and leaves nothing behind.

    \b
    Example:
      passby demo --duration 45
    """
    import logging

    from roadside.service import become_service

    interrupted = become_service()
    logging.getLogger().setLevel(logging.WARNING)

    from passby.demo.road import trip_at
    from passby.demo.site import DemoSite
    from passby.demo.table import print_header, print_row

    with DemoSite() as demo:
        site = demo.site
        click.echo(
            f"{len(site.nodes)} nodes listen to simulated traffic. Ctrl-C stops them.\n"
            f"MQTT: {site.broker.host}:{site.broker.port}, topic passby/{site.id}/vehicles",
            err=True,
        )
        from passby.demo.training import train_demo_model  # slow to import, so the hub goes first

        demo.start_nodes(train_demo_model(demo.folder / "demo.onnx"))
        if not as_json:
            print_header()
        for vehicle in demo.vehicles(duration_s, interrupted):
            offset_s = round(vehicle.time.timestamp() - demo.start_epoch_s, 3)
            if as_json:
                click.echo(vehicle.model_copy(update={"offset_s": offset_s}).model_dump_json())
            else:
                print_row(vehicle, trip_at(offset_s))
