"""A simulation heard by the real listener, as the traffic that a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from central_hub.counts.coverage import merge_intervals
from central_hub.counts.queues import site_spells
from central_hub.counts.resolution import Resolution, gap_of_layout
from central_hub.counts.traffic import ObservedTraffic
from central_hub.fusion import fuse
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.detection.listener import passes_in
from edge_node.detection.queues import QueueFinder
from passby.offline.listed_vehicles import ReplayedVehicles, traffic_of
from passby.simulator import Simulation
from roadside.arrays import QueueSpell
from roadside.messages.vote import Vote
from roadside.site import Node
from testkit.heard_sites import without_geophones


@dataclass(frozen=True)
class HeardRoad:
    simulation: Simulation
    votes: list[Vote]
    queues: dict[str, list[QueueSpell]]

    @classmethod
    def of(cls, simulation: Simulation) -> Self:
        simulation = without_geophones(simulation)
        votes: list[Vote] = []
        queues = {}
        for node in simulation.site.nodes:
            pair = node.microphone and node.microphone.pair
            finder = QueueFinder(is_alone=simulation.site.has_lone_node)
            blocks = (replace(block, pair=pair) for block in simulation.blocks(node.id, 60))
            passes = passes_in(blocks, ["microphone"], load_gate(), finder)
            votes += Voter(node.id, Model.starter(), run_id=node.id).cast_recorded(passes)
            queues[node.id] = finder.take()
        return cls(simulation, votes, queues)

    def traffic(self, nodes: Sequence[Node] = ()) -> ObservedTraffic:
        """As these nodes alone would give it. The hub is not told whether the road is one-way."""
        site, whole = self.simulation.site, [(0.0, self.simulation.duration_s)]
        site = site.model_copy(update={"one_way": False, "nodes": nodes or site.nodes})
        queues = {node.id: self.queues[node.id] for node in site.nodes}
        votes = [vote for vote in self.votes if vote.node in queues]
        vehicles = ReplayedVehicles(
            fuse(site, votes),
            merge_intervals(whole),
            spells=site_spells(site, queues, dict.fromkeys(queues, whole)),
            resolutions=[Resolution(gap_of_layout(len(site.nodes)))],
        )
        return traffic_of(vehicles)
