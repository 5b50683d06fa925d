"""What a running node offers its duties."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue
from threading import Event

from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.delivery.vote_sender import node_folder
from edge_node.detection.events import Pass
from edge_node.teaching.registry import ModelRegistry
from roadside.messages.vote import Vote
from roadside.mqtt.link import Link
from roadside.site import Node, Site

_WAITING_PASSES = 64  # each holds 120 kB of samples


class RunningNode:
    """Publish and subscribe through `link`, keep files in `folder`, and return on `stop`."""

    def __init__(
        self, site: Site, node: Node, link: Link, voter: Voter, shelf: ModelRegistry, stop: Event
    ) -> None:
        self.site, self.node, self.link, self.stop = site, node, link, stop
        self.folder = node_folder(site, node.id)
        self.shelf = shelf
        self._voter = voter
        self._followers: list[Queue[tuple[Pass, Vote]]] = []

    @property
    def model(self) -> Model:
        """Assign to it from any thread, and the next pass goes to the new model."""
        return self._voter.model

    @model.setter
    def model(self, model: Model) -> None:
        self._voter.model = model

    @contextmanager
    def passes(self) -> Iterator[Queue[tuple[Pass, Vote]]]:
        """Each pass with its vote. A duty that falls behind misses some, and delays no vote."""
        queue: Queue[tuple[Pass, Vote]] = Queue(_WAITING_PASSES)
        self._followers.append(queue)
        try:
            yield queue
        finally:
            self._followers.remove(queue)

    def announce(self, heard: Pass, vote: Vote) -> None:
        for queue in tuple(self._followers):
            with suppress(Full):
                queue.put_nowait((heard, vote))
