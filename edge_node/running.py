"""The parts of a running node that its workers may use."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Full, Queue
from threading import Event

from edge_node.classification.voting import Voter
from edge_node.detection.events import Pass
from edge_node.detection.gate import Gate
from edge_node.teaching.learnt_state import LearntState
from edge_node.teaching.registry import ModelRegistry
from roadside.messages.vote import Vote
from roadside.mqtt.link import Link
from roadside.site import Node, Site

_QUEUE_PASSES = 64  # each holds 120 kB of samples


@dataclass
class RunningNode:
    site: Site
    node: Node
    link: Link
    gate: Gate
    voter: Voter  # any thread may replace its model, and the next pass goes to the new one
    registry: ModelRegistry
    stop: Event  # a worker returns when this is set
    _queues: list[Queue[tuple[Pass, Vote]]] = field(default_factory=list)

    @contextmanager
    def passes(self) -> Iterator[Queue[tuple[Pass, Vote]]]:
        """Each pass with its vote. A worker that falls behind misses some, and delays no vote."""
        queue: Queue[tuple[Pass, Vote]] = Queue(_QUEUE_PASSES)
        self._queues.append(queue)
        try:
            yield queue
        finally:
            self._queues.remove(queue)

    def learnt_state(self) -> LearntState:
        recent = self.voter.untaught.recent
        return LearntState(
            network=self.gate.network.name, site=self.gate.site.profile, recent=recent
        )

    def announce(self, pass_: Pass, vote: Vote) -> None:
        for queue in tuple(self._queues):
            with suppress(Full):
                queue.put_nowait((pass_, vote))
