import click

from passby.cli.options import POSITIVE, json_option, option
from passby.cli.terminal import vehicle_cells

_ROW = "{:8}  {:15}  {:>10}  {:>4}  {:9}  {:>5}  {}"


@click.command()
@option("--duration duration_s", POSITIVE, None, "Seconds to run.  [default: until Ctrl-C]")
@json_option
def command(duration_s: float | None, as_json: bool) -> None:
    """Watch eight nodes and a hub count simulated traffic.

    It needs no hardware, runs its own broker on this machine, and leaves nothing behind.

    \b
    Example:
      passby demo --duration 45
    """
    from passby.demo.road import trip_at
    from passby.demo.site import DemoSite, train_demo_model
    from roadside.system.stopping import stop_event

    stop = stop_event()
    with DemoSite(stop=stop) as demo:
        site = demo.site
        click.echo(
            f"{len(site.nodes)} nodes listen to simulated traffic; the first vehicle will pass "
            "them in about 15 s. Ctrl-C stops.\n"
            f"MQTT: {site.broker.host}:{site.broker.port}, topic passby/{site.id}/vehicles",
            err=True,
        )
        if url := demo.page_url():
            click.echo(f"Live page: {url}\nTeach it: {url}tally", err=True)
        if not as_json:
            names = "time", "class", "confidence", "km/h", "direction", "nodes", "simulated as"
            click.secho(_ROW.format(*names), underline=True)
        if model := train_demo_model(demo.folder / "demo.onnx", stop):
            demo.start_nodes(model)
        for vehicle in demo.vehicles(duration_s or float("inf")):
            offset_s = round(vehicle.time.timestamp() - demo.start_epoch_s, 3)
            if as_json:
                click.echo(vehicle.model_copy(update={"offset_s": offset_s}).model_dump_json())
            else:
                trip = trip_at(offset_s)
                truth = f"{trip.label}, {trip.speed_kmh:.0f}" if trip else "nothing"
                cells = ("-" if cell is None else cell for cell in vehicle_cells(vehicle))
                time = f"{vehicle.time.astimezone():%H:%M:%S}"
                click.echo(_ROW.format(time, *cells, click.style(truth, dim=True)))
