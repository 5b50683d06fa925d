"""A whole site's recordings, replayed and fused with no broker."""

from datetime import datetime
from functools import partial
from pathlib import Path

from central_hub.fusion import fuse
from edge_node.detection.events import Pass
from edge_node.recordings.reading import passes_in_recordings
from passby.offline.feedback import QUIET, Feedback
from passby.offline.node_replay import epoch_s, node_votes
from roadside.errors import UserError
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Node, Site, load_site
from roadside.system.cores import on_all_cores


def site_vehicles(
    site_file: Path, models: Path | None, start: datetime | None, feedback: Feedback = QUIET
) -> list[Vehicle]:
    site = load_site(site_file)
    votes = site_votes(site, models, epoch_s(start), feedback)
    silent = {node.id for node in site.nodes if node.sensors} - {vote.node for vote in votes}
    if votes and silent:
        cause = f"Nothing was heard at {', '.join(sorted(silent))}, so the count may be low"
        feedback.warn(UserError(site_file, cause, "Check those recordings"))
    return fuse(site, votes)


def site_votes(
    site: Site, models: Path | None = None, start_epoch_s: float = 0.0, feedback: Feedback = QUIET
) -> list[Vote]:
    """Every node's votes. A node's model is `models`/NODE.onnx, if that folder is given."""
    nodes = _recorded_nodes(site)
    if models:
        nodes = [node.model_copy(update={"model": models / f"{node.id}.onnx"}) for node in nodes]
    work = partial(_votes_of, start_epoch_s=start_epoch_s)
    return [vote for votes in on_all_cores(work, nodes, feedback.progress) for vote in votes]


def site_passes(site: Site, feedback: Feedback) -> dict[str, list[Pass]]:
    nodes = _recorded_nodes(site)
    found = on_all_cores(_passes_of, nodes, feedback.progress)
    return {node.id: passes for node, passes in zip(nodes, found, strict=True)}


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
    return list(node_votes(node, start_epoch_s))


def _passes_of(node: Node) -> list[Pass]:
    return list(passes_in_recordings(node.sensors))
