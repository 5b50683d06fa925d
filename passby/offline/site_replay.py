"""A whole site's recordings, heard and fused with no broker."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from central_hub.fusion import fuse
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.detection.events import Pass
from edge_node.recordings.reading import passes_in_recordings
from passby.offline.node_replay import replay_node
from roadside.errors import UserError
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Node, Site
from roadside.system.cores import on_all_cores

Report = Callable[[float], None]


def site_votes(
    site: Site,
    models: Path | None = None,
    start_epoch_s: float = 0.0,
    report: Report = lambda share: None,
) -> list[Vote]:
    """Every node's votes. A node's model is `models`/NODE.onnx, if that folder is given."""
    nodes = _recorded_nodes(site)
    if models:
        nodes = [node.model_copy(update={"model": models / f"{node.id}.onnx"}) for node in nodes]
    work = partial(_votes_of, start_epoch_s=start_epoch_s)
    return [vote for votes in on_all_cores(work, nodes, report) for vote in votes]


def hear_site(site: Site, report: Report = lambda share: None) -> dict[str, list[Pass]]:
    nodes = _recorded_nodes(site)
    heard = on_all_cores(_passes_of, nodes, report)
    return {node.id: passes for node, passes in zip(nodes, heard, strict=True)}


def fuse_passes(
    site: Site, passes: Mapping[str, list[Pass]]
) -> list[tuple[Vehicle, dict[str, Pass]]]:
    """Each vehicle as the starter model hears it, with its pass at each node."""
    votes, behind = [], {}
    for node_id, heard_there in passes.items():
        voter = Voter(node_id, Model.starter(), run_id=node_id)
        for heard in heard_there:
            if vote := voter.cast(heard, heard.time_s, offset_s=heard.time_s):
                votes.append(vote)
                behind[vote.id] = node_id, heard
    return [
        (vehicle, dict(behind[vote_id] for vote_id in vehicle.votes))
        for vehicle in fuse(site, votes)
    ]


def _recorded_nodes(site: Site) -> list[Node]:
    nodes = [node for node in site.nodes if node.sensors]
    remedy = 'To replay it, name recordings: `microphone = { file = "n1.wav" }`'
    if not nodes:
        raise UserError(f"site {site.id}", "has no node with a sensor", remedy)
    for node in nodes:
        for channel, sensor in node.sensors.items():
            if sensor.file is None:
                raise UserError(f"site {site.id}", f"node {node.id} has a live {channel}", remedy)
    return nodes


def _votes_of(node: Node, start_epoch_s: float) -> list[Vote]:
    return list(replay_node(node, start_epoch_s))


def _passes_of(node: Node) -> list[Pass]:
    return list(passes_in_recordings(node.sensors))
