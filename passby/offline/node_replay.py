"""One node's votes on its recordings."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter, model_for
from edge_node.detection.events import Pass
from edge_node.detection.listener import passes_in
from edge_node.recordings.files import choose_channels
from edge_node.recordings.reading import Recording, passes_in_recordings
from edge_node.recordings.timeline import NAME, dated_blocks, find_recordings, sensors_in
from passby.offline.feedback import QUIET, Feedback
from passby.offline.options import OptionError
from roadside.messages.vote import Vote
from roadside.site import Node
from roadside.site.sensors import Channel, Sensor

NODE_ID = "replay"


def recording_votes(
    recording: Path | None,
    geophone: Path | None,
    channel: int | None,
    geophone_channel: int | None,
    model: Path | None,
    start: datetime | None,
    feedback: Feedback = QUIET,
) -> Iterator[Vote]:
    """A folder from `passby record` counts as one recording."""
    if not recording and not geophone:
        raise OptionError("recording", "is missing", "Name a file or a folder, or give --geophone")
    if not recording or not recording.is_dir():
        sensors = _sensors(recording, geophone, channel, geophone_channel)
        return node_votes(Node(id=NODE_ID, model=model, **sensors), epoch_s(start), feedback)
    if channel or geophone or geophone_channel:
        cause = "is a folder, whose file names say which sensor is which"
        raise OptionError(recording, cause, "Leave out the channel and geophone options")
    recordings = find_recordings([recording], [start.timestamp()] if start else [])
    channels = sensors_in(recordings)
    passes = passes_in(dated_blocks(recordings, feedback.progress), channels, load_gate())
    return votes_on(passes, NODE_ID, model_for(model, channels), recordings[0].start_epoch_s)


def _sensors(
    recording: Path | None, geophone: Path | None, channel: int | None, geophone_channel: int | None
) -> dict[str, Any]:
    named = NAME.fullmatch(recording.name) if recording and not (channel or geophone) else None
    if named and named[2] == "geophone":
        geophone_channel = 1
    if not recording or geophone not in (None, recording):  # the geophone has its own file
        ground = Sensor(file=geophone, channel=geophone_channel or 1)
        microphone = recording and Sensor(file=recording, channel=channel or 1)
        return {"microphone": microphone, "geophone": ground}
    numbers = channel_numbers(channel, geophone_channel or (1 if geophone else None))
    with Recording(recording) as opened:
        if not channel and numbers["microphone"] > opened.channel_count:
            del numbers["microphone"]
    return {name: Sensor(file=recording, channel=number) for name, number in numbers.items()}


def channel_numbers(channel: int | None, geophone_channel: int | None) -> dict[Channel, int]:
    if channel and channel == geophone_channel:
        raise OptionError("the microphone and the geophone", "cannot share a channel", "Give two")
    return choose_channels(channel, geophone_channel)


def epoch_s(start: datetime | None) -> float:
    return start.timestamp() if start else 0.0


def node_votes(node: Node, start_epoch_s: float, feedback: Feedback = QUIET) -> Iterator[Vote]:
    passes = passes_in_recordings(node.sensors, feedback.progress)
    return votes_on(passes, node.id, model_for(node.model, node.sensors), start_epoch_s)


def votes_on(
    passes: Iterable[Pass], node_id: str, model: Model, start_epoch_s: float = 0.0
) -> Iterator[Vote]:
    voter = Voter(node_id, model, run_id=node_id)
    for heard in passes:
        if vote := voter.cast(heard, start_epoch_s + heard.time_s, offset_s=heard.time_s):
            yield vote
