"""A simulated site with the votes that its nodes cast, and smaller sites cut from it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from passby.simulator import Simulation
from passby.simulator.physical import PhysicalVoice
from passby.simulator.trips import Trip
from roadside.messages.vote import Vote
from roadside.site import Site
from testkit.heard_votes import heard_votes
from testkit.line_fit import line_fit
from testkit.scoring import CountedVehicle, Score, score

_VOTES = TypeAdapter(list[Vote])
LEAST_FITS = 0.24, 0.3, 0.4  # the thresholds that the line fit is tried with


class _MicrophoneOnly(PhysicalVoice):
    channels = ("microphone",)


def without_geophones(simulation: Simulation) -> Simulation:
    is_physical = isinstance(simulation.voice, PhysicalVoice)
    return replace(simulation, voice=_MicrophoneOnly()) if is_physical else simulation


@dataclass(frozen=True)
class HeardSite:
    site: Site  # the hub is not told whether the road is one-way
    votes: list[Vote]
    trips: Sequence[Trip]

    @classmethod
    def of(cls, name: str, simulation: Simulation) -> Self:
        """If PASSBY_VOTES names a folder, the votes are kept there under `name`, and used again."""
        site = simulation.site.model_copy(update={"one_way": False})
        if not (folder := os.environ.get("PASSBY_VOTES")):
            return cls(site, heard_votes(simulation), simulation.truth)
        path = Path(folder, f"{name}.json")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_VOTES.dump_json(heard_votes(simulation)))
        return cls(site, _VOTES.validate_json(path.read_bytes()), simulation.truth)

    def parts(self, count: int) -> Iterator[Self]:
        """Sites of so many neighbouring nodes, with no node in two of them."""
        for first in range(0, len(self.site.nodes) - count + 1, count):
            nodes = self.site.nodes[first : first + count]
            votes = [vote for vote in self.votes if any(vote.node == node.id for node in nodes)]
            yield replace(self, site=self.site.model_copy(update={"nodes": nodes}), votes=votes)

    @property
    def truth(self) -> list[CountedVehicle]:
        """With times at the middle of this site, and speeds from its first node to its last."""
        places_m = [node.position_m for node in self.site.nodes]
        middle_m, half_m = (min(places_m) + max(places_m)) / 2, max(np.ptp(places_m) / 2, 1)
        return [
            CountedVehicle(
                trip.time_at(middle_m),
                trip.label,
                7.2
                * half_m
                / abs(trip.time_at(middle_m + half_m) - trip.time_at(middle_m - half_m)),
                trip.direction,
            )
            for trip in self.trips
        ]

    def line_fit_score(self, speeds_kmh: tuple[float, float], least_fit: float) -> Score:
        positions_m = {node.id: node.position_m for node in self.site.nodes}
        times_s = {
            node: [vote.time.timestamp() for vote in self.votes if vote.node == node]
            for node in positions_m
        }
        found = line_fit(times_s, positions_m, speeds_kmh, least_fit)
        return score(self.truth, found, direction=True)
