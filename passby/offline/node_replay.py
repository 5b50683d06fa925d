"""One node's votes on its recordings."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter, model_for
from edge_node.detection.events import Pass
from edge_node.detection.listener import passes_in
from edge_node.recordings.reading import Recording, passes_in_recordings
from edge_node.recordings.timeline import NAME, channels_of, dated_blocks, find_recordings
from roadside.messages.vote import Vote
from roadside.site import Node
from roadside.site.sensors import Sensor

NODE_ID = "replay"


def recorded_node(
    recording: Path | None,
    channel: int | None,
    geophone: Path | None,
    geophone_channel: int | None,
    model: Path | None,
) -> Node:
    """Unless told otherwise, the microphone is the first channel that the geophone leaves."""
    named = NAME.fullmatch(recording.name) if recording and not (channel or geophone) else None
    if named and named[2] == "geophone":
        geophone_channel = 1
    ground = geophone or (recording if geophone_channel else None)
    if recording and not channel and (ground, geophone_channel or 1) == (recording, 1):
        with Recording(recording) as opened:
            recording, channel = (recording, 2) if opened.channel_count > 1 else (None, None)
    return Node(
        id=NODE_ID,
        microphone=Sensor(file=recording, channel=channel or 1) if recording else None,
        geophone=Sensor(file=ground, channel=geophone_channel or 1) if ground else None,
        model=model,
    )


def replay_node(
    node: Node,
    start_epoch_s: float = 0.0,
    report: Callable[[float], None] = lambda share: None,
) -> Iterator[Vote]:
    passes = passes_in_recordings(node.sensors, report)
    return votes_on(passes, node.id, model_for(node.model, node.sensors), start_epoch_s)


def replay_folder(
    folder: Path, model: Path | None, start_epoch_s: float | None, report: Callable[[float], None]
) -> Iterator[Vote]:
    """The files that `passby record` saved, as one recording."""
    takes = find_recordings([folder], [] if start_epoch_s is None else [start_epoch_s])
    channels = channels_of(takes)
    passes = passes_in(dated_blocks(takes, report), channels, load_gate())
    return votes_on(passes, NODE_ID, model_for(model, channels), takes[0].start_epoch_s)


def votes_on(
    passes: Iterable[Pass], node_id: str, model: Model, start_epoch_s: float = 0.0
) -> Iterator[Vote]:
    voter = Voter(node_id, model, run_id=node_id)
    for heard in passes:
        if vote := voter.cast(heard, start_epoch_s + heard.time_s, offset_s=heard.time_s):
            yield vote
