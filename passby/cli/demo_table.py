"""A table that grows by a row for each vehicle, with the simulator's truth beside it."""

import click

from passby.simulator import Trip
from roadside.messages.vehicle import Vehicle

_ROW = "{:8}  {:15}  {:>4}  {:>4}  {:9}  {:>5}  {}"


def print_header() -> None:
    names = ("time", "class", "sure", "km/h", "direction", "nodes", "simulated as")
    click.secho(_ROW.format(*names), underline=True)


def print_row(vehicle: Vehicle, trip: Trip | None) -> None:
    cells = (
        f"{vehicle.time.astimezone():%H:%M:%S}",
        vehicle.label,
        "-" if vehicle.confidence is None else f"{vehicle.confidence:.0%}",
        "-" if vehicle.speed_kmh is None else round(vehicle.speed_kmh),
        vehicle.direction or "-",
        len(vehicle.nodes),
        click.style(f"{trip.label}, {trip.speed_kmh:.0f}" if trip else "nothing", dim=True),
    )
    click.echo(_ROW.format(*cells))
