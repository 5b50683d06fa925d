"""Keeps the band energies of recent passes, and learns from the labels that the hub sends."""

import sqlite3
import time
from contextlib import ExitStack, suppress
from queue import Empty, Queue

from edge_node.classification.features.bands import band_energies
from edge_node.running import RunningNode
from edge_node.teaching.archive import Archive, archive_path
from edge_node.teaching.client import TrainingClient
from edge_node.teaching.packing import pack
from roadside.messages.teaching import Lesson, PassesToNode
from roadside.storage.database import DamagedDatabase, explain
from roadside.system.clock import boot_s

_POLL_S = 0.5
_INBOX_SIZE = 8  # the hub sends again what does not fit


def run(node: RunningNode) -> None:
    if not node.node.sensors:
        return
    path = archive_path(node.registry.node_folder)
    try:
        try:
            _learn(node)
        except sqlite3.Error as error:
            raise explain(path, error) from error
    except DamagedDatabase:
        for part in path.parent.glob(f"{path.name}*"):  # the hub has the labelled passes
            part.unlink()
        raise


def _learn(node: RunningNode) -> None:
    inbox: Queue[Lesson | PassesToNode] = Queue(_INBOX_SIZE)
    with ExitStack() as stack:
        passes = stack.enter_context(node.passes())
        archive = Archive(node.registry.node_folder, node.site.teaching.keep_passes)
        stack.callback(archive.close)
        client = TrainingClient(node.link, node.voter, node.registry, archive)
        stack.callback(client.stop_training)
        stack.callback(node.link.subscribe(Lesson, inbox.put_nowait, node.node.id))
        stack.callback(node.link.subscribe(PassesToNode, inbox.put_nowait, node.node.id))
        while not node.stop.is_set():
            client.advance()
            message = None
            with suppress(Empty):
                message = inbox.get(timeout=_POLL_S)
            while not passes.empty():
                pass_, vote = passes.get()
                archive.add(vote.id, pack(band_energies(pass_.excerpt)))
            while node.gate.scored:
                candidate = node.gate.scored.popleft()
                archive.add_candidate(time.time() - boot_s() + candidate.time_s, candidate)
            archive.flush_if_due()
            if message:
                client.handle(message)
