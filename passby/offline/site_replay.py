"""A whole site's recordings, replayed and fused with no broker."""

import math
from datetime import datetime
from functools import partial
from itertools import compress
from pathlib import Path

from central_hub.counts.coverage import are_within, merge_intervals
from central_hub.counts.deafness import DeafSpell, while_hearing
from central_hub.counts.interruptions import Uncounted, moved
from central_hub.counts.queues import site_spells
from central_hub.counts.resolution import resolutions_while
from central_hub.fusion.windows import fused_windows
from edge_node.recordings.reading import recorded_blocks
from passby.offline.classing import classing_of_site
from passby.offline.feedback import QUIET, Feedback
from passby.offline.listed_vehicles import ReplayedVehicles
from passby.offline.node_replay import ReplayedTime, block_votes, epoch_s
from passby.offline.queue_notes import queue_warnings
from passby.offline.recording_starts import require_same_start
from roadside.arrays import Interval, QueueSpell
from roadside.errors import UserError
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Node, Site, load_site
from roadside.system.cores import on_all_cores


def site_vehicles(
    site_file: Path, models: Path | None, start: datetime | None, feedback: Feedback = QUIET
) -> ReplayedVehicles[Vehicle]:
    site = load_site(site_file)
    votes, listening, queueing = _heard(site, models, epoch_s(start), feedback)
    require_same_start(site, votes)
    spells = site_spells(site, queueing, listening)
    for warning in queue_warnings(site_file, Uncounted.of(moved(spells, -epoch_s(start)))):
        feedback.warn(warning)
    silent = {node.id for node in site.nodes if node.sensors} - {vote.node for vote in votes}
    if votes and silent - {node for node, own in queueing.items() if own}:
        cause = f"Nothing was heard at {', '.join(sorted(silent))}, so the count may be low"
        feedback.warn(UserError(site_file, cause, "Check those recordings"))
    classing = classing_of_site(node.model for node in _with_models(site, models))
    vehicles, deaf = _fused(site, votes, listening)
    is_lost = are_within(Uncounted.of(spells).all, [one.time.timestamp() for one in vehicles])
    nodes = while_hearing(listening, deaf)
    observed = merge_intervals([row for own in nodes for row in own])
    return ReplayedVehicles(
        compress(vehicles, ~is_lost), observed, classing, spells, resolutions_while(nodes)
    )


def _fused(
    site: Site, votes: list[Vote], listening: dict[str, list[Interval]]
) -> tuple[list[Vehicle], list[DeafSpell]]:
    vehicles: list[Vehicle] = []
    deaf: list[DeafSpell] = []
    for start_s, own, summary in fused_windows(site, votes, listening):
        vehicles += own
        deaf[-1:] = [spell._replace(until_s=start_s) for spell in deaf[-1:]]
        deaf.append(DeafSpell(start_s, math.inf, summary.deaf))
    return sorted(vehicles, key=lambda vehicle: vehicle.time), deaf


def site_votes(
    site: Site, models: Path | None = None, start_epoch_s: float = 0.0, feedback: Feedback = QUIET
) -> list[Vote]:
    """Every node's votes. A node's model is `models`/NODE.onnx, if that folder is given."""
    return _heard(site, models, start_epoch_s, feedback)[0]


def _heard(
    site: Site, models: Path | None, start_epoch_s: float, feedback: Feedback
) -> tuple[list[Vote], dict[str, list[Interval]], dict[str, list[QueueSpell]]]:
    """The votes; and for each node, when it listened and when it could not count."""
    nodes = _with_models(site, models)
    work = partial(_votes_of, start_epoch_s=start_epoch_s, is_alone=site.has_lone_node)
    heard = list(on_all_cores(work, nodes, feedback.progress))
    listening = {node.id: own for node, (_, own, _) in zip(nodes, heard, strict=True)}
    queueing = {node.id: own for node, (_, _, own) in zip(nodes, heard, strict=True)}
    return [vote for votes, _, _ in heard for vote in votes], listening, queueing


def _with_models(site: Site, models: Path | None) -> list[Node]:
    nodes = recorded_nodes(site)
    if not models:
        return nodes
    return [node.model_copy(update={"model": models / f"{node.id}.onnx"}) for node in nodes]


def recorded_nodes(site: Site) -> list[Node]:
    nodes = [node for node in site.nodes if node.sensors]
    remedy = 'To replay it, name recordings: `microphone = { file = "n1.wav" }`'
    if not nodes:
        raise UserError(f"site {site.id}", "has no node with a sensor", remedy)
    for node in nodes:
        for channel, sensor in node.sensors.items():
            if sensor.file is None:
                raise UserError(f"site {site.id}", f"node {node.id} has a live {channel}", remedy)
    return nodes


def _votes_of(
    node: Node, start_epoch_s: float, is_alone: bool
) -> tuple[list[Vote], list[Interval], list[QueueSpell]]:
    blocks, time = recorded_blocks(node.sensors), ReplayedTime()
    votes = list(
        block_votes(blocks, node.sensors, node.id, node.model, start_epoch_s, time, is_alone)
    )
    return votes, time.observed.tolist(), time.spells
