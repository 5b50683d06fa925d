"""One node's votes on its recordings."""

from collections.abc import Callable, Iterable, Iterator

from edge_node.hearing.events import Pass
from edge_node.model import Model
from edge_node.recording import hear_recordings
from edge_node.voting import Voter
from roadside.messages.vote import Vote
from roadside.site import Node


def replay_votes(
    node: Node,
    model: Model,
    start_epoch_s: float = 0.0,
    report: Callable[[float], None] = lambda share: None,
) -> Iterator[Vote]:
    return votes_on(hear_recordings(node.sensors, report), node.id, model, start_epoch_s)


def votes_on(
    passes: Iterable[Pass], node_id: str, model: Model, start_epoch_s: float = 0.0
) -> Iterator[Vote]:
    voter = Voter(node_id, model, run_id=node_id)
    for heard in passes:
        if vote := voter.cast(heard, start_epoch_s + heard.time_s, offset_s=heard.time_s):
            yield vote
