import sys
from threading import Event
from typing import TYPE_CHECKING

import click

from passby.cli.options import POSITIVE, json_option, option
from passby.cli.terminal import print_json, vehicle_cells

if TYPE_CHECKING:
    from roadside.messages.vehicle import Vehicle

_ROW = "{:8}  {:15}  {:>10}  {:>4}  {:9}  {:>5}  {}"


@click.command()
@option("--duration duration_s", POSITIVE, None, "Seconds to run.  [default: until Ctrl-C]")
@option("--sites", click.IntRange(1, 50), None, "Show a control centre with this many sites.")
@json_option
def command(duration_s: float | None, sites: int | None, as_json: bool) -> None:
    """Watch eight nodes and a hub count simulated traffic.

    It needs no hardware, runs its own broker on this machine, and leaves nothing behind.

    \b
    Examples:
      passby demo --duration 45
      passby demo --sites 5
    """
    from roadside.system.stopping import stop_event

    if sites:
        _run_fleet(sites, duration_s or float("inf"), as_json, stop_event())
    else:
        _run(duration_s or float("inf"), as_json, stop_event())


def _run_fleet(sites: int, duration_s: float, as_json: bool, stop: Event) -> None:
    from passby.demo.fleet import DemoFleet

    click.echo(f"Simulating the last week of {sites} hubs, with no sound. Ctrl-C stops.", err=True)
    with DemoFleet(sites, stop) as demo:
        click.echo(
            f"Fleet page: {demo.url}\nMetrics: {demo.url}metrics\n"
            f"Try: passby fleet --port {demo.broker.port}\n"
            f"Try: passby report {demo.store} --site site-1",
            err=True,
        )
        for site_id, vehicle in demo.vehicles(duration_s):
            if as_json:
                print_json({"site": site_id} | vehicle.model_dump(mode="json"))
            else:
                _print_row(vehicle, site_id)
            sys.stdout.flush()


def _run(duration_s: float, as_json: bool, stop: Event) -> None:
    from passby.demo.road import trip_at
    from passby.demo.site import DemoSite, train_demo_model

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
        for vehicle in demo.vehicles(duration_s):
            offset_s = round(vehicle.time.timestamp() - demo.start_epoch_s, 3)
            if as_json:
                click.echo(vehicle.model_copy(update={"offset_s": offset_s}).model_dump_json())
            else:
                trip = trip_at(offset_s)
                truth = f"{trip.label}, {trip.speed_kmh:.0f}" if trip else "nothing"
                _print_row(vehicle, click.style(truth, dim=True))


def _print_row(vehicle: "Vehicle", last_cell: str) -> None:
    cells = ("-" if cell is None else cell for cell in vehicle_cells(vehicle))
    click.echo(_ROW.format(f"{vehicle.time.astimezone():%H:%M:%S}", *cells, last_cell))
