"""Votes made straight from a list of vehicles, with no sound: cheap, and their truth is exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadside.messages.message import Direction, utc
from roadside.messages.vote import Vote
from roadside.site import Site

CLASSES = ("car", "bus", "truck")
MERGED_S = 1.3  # a node hears vehicles this close as one


@dataclass(frozen=True)
class MadeVehicle:
    offset_s: float
    speed_kmh: float = 54.0
    direction: Direction = "forward"
    label: str = "car"
    braking: float = 0.0  # the share by which its time for a metre grows in 100 m


def site_at(positions_m: Sequence[float] = range(0, 120, 15), **settings: object) -> Site:
    nodes = [{"id": f"n{at + 1}", "position_m": place} for at, place in enumerate(positions_m)]
    return Site.model_validate({"id": "made", "nodes": nodes, **settings})


def make_traffic(
    seconds: float, flow: float, seed: int, directions: Sequence[Direction] = ("forward",)
) -> list[MadeVehicle]:
    """`flow` vehicles an hour in each direction, at 35 to 70 km/h and at least 2 s apart."""
    random = np.random.default_rng(seed)
    vehicles = []
    for direction in directions:
        time_s = 10.0
        while (time_s := time_s + 2 + random.exponential(3600 / flow - 2)) < seconds:
            label = CLASSES[random.choice(3, p=(0.7, 0.1, 0.2))]
            vehicles.append(MadeVehicle(time_s, random.uniform(35, 70), direction, label))
    return sorted(vehicles, key=lambda vehicle: vehicle.offset_s)


def make_votes(
    site: Site, traffic: Sequence[MadeVehicle], seed: int = 0, start_s: float = 0.0
) -> list[Vote]:
    """In order of time. Each is timed to 0.08 s, and names the right class five times in six."""
    random = np.random.default_rng(seed)
    places_m = [node.position_m for node in site.nodes]
    votes = []
    for node in site.nodes:
        along_m = node.position_m - (min(places_m) + max(places_m)) / 2
        passes = sorted((_time_at(vehicle, along_m), vehicle.label) for vehicle in traffic)
        last_s = -np.inf
        for number, (time_s, label) in enumerate(passes):
            if time_s - last_s < MERGED_S:
                continue
            last_s = time_s
            heard_s = round(time_s + random.normal(0, 0.08), 3)
            odds = np.exp(random.normal(size=3) + 1.8 * (np.array(CLASSES) == label))
            votes.append(
                Vote(
                    id=f"{node.id}-{start_s:.0f}-{number}",
                    node=node.id,
                    time=utc(start_s + heard_s),
                    offset_s=heard_s,
                    label=CLASSES[odds.argmax()],
                    probabilities=dict(zip(CLASSES, (odds / odds.sum()).round(3), strict=True)),
                    level_db=round(random.normal(-30, 2), 1),
                    width_s=1.2,
                )
            )
    return sorted(votes, key=lambda vote: vote.time)


def _time_at(vehicle: MadeVehicle, along_m: float) -> float:
    gone_m = along_m if vehicle.direction == "forward" else -along_m
    return vehicle.offset_s + 3.6 / vehicle.speed_kmh * gone_m * (
        1 + vehicle.braking * gone_m / 200
    )
