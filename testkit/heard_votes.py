"""The votes that a simulated site's nodes cast, through the real listener and model."""

from collections.abc import Mapping

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.detection.events import Pass
from edge_node.detection.listener import passes_in
from edge_node.recordings.reading import recorded_blocks
from passby.simulator import Simulation
from roadside.messages.vote import Vote
from roadside.site.sensors import Channel, Sensor


def hear(simulation: Simulation) -> dict[str, list[Pass]]:
    channels = simulation.voice.channels
    return {
        post.id: list(passes_in(simulation.blocks(post.id, 60), channels, load_gate()))
        for post in simulation.posts
    }


def heard_votes(simulation: Simulation, models: Mapping[str, Model] | None = None) -> list[Vote]:
    """With no models, the starter model is used."""
    votes = []
    for node, passes in hear(simulation).items():
        voter = Voter(node, models[node] if models else Model.starter(), run_id=node)
        votes += voter.cast_recorded(passes)
    return votes


def passes_in_recordings(sensors: dict[Channel, Sensor]) -> list[Pass]:
    return list(passes_in(recorded_blocks(sensors), sensors, load_gate()))
