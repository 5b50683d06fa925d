"""One node's votes on its recordings."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from central_hub.counts.coverage import Intervals, merge_intervals
from central_hub.counts.interruptions import Uncounted, moved
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter, model_for
from edge_node.detection.events import Block, Pass
from edge_node.detection.listener import passes_in
from edge_node.detection.pair.faults import PAIR_FAULTS
from edge_node.detection.queues import QueueFinder
from edge_node.recordings.coverage import FileCoverage, block_level
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.files import choose_channels
from edge_node.recordings.reading import Recording
from edge_node.recordings.timeline import DatedRecording, Timeline, find_recordings
from passby.offline.feedback import QUIET, Feedback
from passby.offline.file_uses import choices_made, file_uses, observed_time, problems_met
from passby.offline.options import OptionError
from passby.offline.queue_notes import queue_warnings
from roadside.arrays import QueueSpell
from roadside.errors import UserError
from roadside.messages.vote import Vote
from roadside.site.sensors import LANE_DISTANCES_M, SPACINGS_M, Channel, Lanes, Pair

NODE_ID = "replay"


@dataclass
class ReplayedTime:
    """Filled in after the last vote, in epoch seconds."""

    observed: Intervals = field(default_factory=merge_intervals)
    spells: list[QueueSpell] = field(default_factory=list)  # with no counting


def block_votes(
    blocks: Iterable[Block],
    channels: Collection[Channel],
    node_id: str,
    model_file: Path | None,
    start_epoch_s: float,
    time: ReplayedTime,
    is_alone: bool = True,
) -> Iterator[Vote]:
    """A node does not listen after its sound ends, nor while its sensors are dead."""
    model, coverage = model_for(model_file, channels), FileCoverage()
    finder = QueueFinder(is_alone=is_alone)

    def measured() -> Iterator[Block]:
        for block in blocks:
            if len(block.samples):
                coverage.add(block_level(block))
            yield block

    passes = passes_in(measured(), channels, load_gate(model), finder)
    yield from votes_on(passes, node_id, model, start_epoch_s)
    observed = merge_intervals([span for name in channels for span in coverage.observed(name)])
    time.observed = (start_epoch_s + observed).round(3)
    time.spells = moved(finder.take(), start_epoch_s)


def recording_votes(
    recording: Path | None,
    geophone: Path | None,
    channel: int | None,
    geophone_channel: int | None,
    model: Path | None,
    start: datetime | None,
    pair: Pair | None = None,
    feedback: Feedback = QUIET,
    time: ReplayedTime | None = None,
) -> Iterator[Vote]:
    timeline = recording_timeline(recording, geophone, channel, geophone_channel, start, pair)
    return _votes_and_notes(timeline, model, feedback, time or ReplayedTime())


def recording_timeline(
    recording: Path | None,
    geophone: Path | None,
    channel: int | None,
    geophone_channel: int | None,
    start: datetime | None = None,
    pair: Pair | None = None,
) -> Timeline:
    """A folder counts as one recording. Times with no zone are the computer's local time."""
    starts_epoch_s = [start.timestamp()] if start else []
    if not (path := recording or geophone):
        raise OptionError("recording", "is missing", "Name a file or a folder, or give --geophone")
    if geophone and path.is_dir():
        raise OptionError(path, "is a folder", "Give --geophone only with single files")
    if pair and not recording:
        raise OptionError("a pair", "is two microphones", "Name their recording")
    if geophone and geophone != recording:  # the geophone has its own file
        return _with_geophone(recording, geophone, channel, geophone_channel, starts_epoch_s, pair)
    numbers = given_channels(channel, geophone_channel or (1 if geophone else None), pair)
    return find_recordings([path], starts_epoch_s, numbers, None, pair)


def _votes_and_notes(
    timeline: Timeline, model: Path | None, feedback: Feedback, time: ReplayedTime
) -> Iterator[Vote]:
    blocks = DatedBlocks(timeline.recordings, feedback.progress)
    finder = QueueFinder()
    yield from dated_votes(blocks, NODE_ID, model, feedback.warn, finder)
    found = finder.take()
    for warning in queue_warnings("the recording", Uncounted.of(found)):
        feedback.warn(warning)
    time.observed, time.spells = observed_time(blocks), moved(found, blocks.origin_epoch_s)
    if len(timeline.recordings) == 1 and blocks.faults:
        raise blocks.faults[timeline.recordings[0]]
    files = file_uses(timeline, blocks)
    for note in choices_made(files) + problems_met(files):
        feedback.warn(note)


def _with_geophone(
    recording: Path | None,
    geophone: Path,
    channel: int | None,
    geophone_channel: int | None,
    starts_epoch_s: list[float],
    pair: Pair | None,
) -> Timeline:
    """Both start when the first does."""
    numbers: dict[Channel, int] = {"geophone": geophone_channel or 1}
    with Recording(geophone) as opened:
        opened.require(numbers)
        ground = DatedRecording(geophone, numbers, 0.0, opened.duration_s, seekable=opened.seekable)
    path, given = (recording, given_channels(channel, None)) if recording else (geophone, {})
    [first] = find_recordings([path], starts_epoch_s, given, None, pair).recordings
    ground = replace(ground, start_epoch_s=first.start_epoch_s)
    return Timeline([first, ground] if recording else [ground], [])


def given_channels(
    channel: int | None, geophone_channel: int | None, pair: Pair | None = None
) -> dict[Channel, int]:
    """Only those that the user chose."""
    numbers = channel_numbers(channel, geophone_channel, pair)
    return {name: number for name, number in numbers.items() if channel or name == "geophone"}


def channel_numbers(
    channel: int | None, geophone_channel: int | None, pair: Pair | None = None
) -> dict[Channel, int]:
    numbers = choose_channels(channel, geophone_channel)
    if numbers["microphone"] == geophone_channel:
        raise OptionError("the microphone and the geophone", "cannot share a channel", "Give two")
    if pair and numbers["microphone"] + 1 == geophone_channel:
        cause = "is the pair's second microphone"
        raise OptionError(f"channel {geophone_channel}", cause, "Give the geophone another")
    return numbers


def given_pair(spacing_m: float | None, lanes_m: Lanes | None) -> Pair | None:
    if spacing_m is None:
        if lanes_m:
            raise OptionError("lanes", "need a pair of microphones", "Give the pair's spacing too")
        return None
    if not SPACINGS_M[0] <= spacing_m <= SPACINGS_M[1]:
        remedy = "Give {:g} to {:g} metres".format(*SPACINGS_M)
        raise OptionError("the pair's spacing", f"is {spacing_m:g}", remedy)
    return Pair(spacing_m, checked_lanes(lanes_m))


def checked_lanes(lanes_m: Lanes | None) -> Lanes | None:
    for lane_m in lanes_m or ():
        if not LANE_DISTANCES_M[0] <= lane_m <= LANE_DISTANCES_M[1]:
            remedy = "Give {:g} to {:g} metres".format(*LANE_DISTANCES_M)
            raise OptionError("a lane's distance", f"is {lane_m:g}", remedy)
    return lanes_m


def epoch_s(start: datetime | None) -> float:
    return start.timestamp() if start else 0.0


def dated_votes(
    blocks: DatedBlocks,
    node_id: str,
    model_file: Path | None,
    warn: Callable[[UserError], None] = QUIET.warn,
    queues: QueueFinder | None = None,
) -> Iterator[Vote]:
    """One listener hears every file, so what it learns of the site carries over the gaps."""
    model = model_for(model_file, blocks.channels)
    passes = telling_faults(passes_in(blocks, blocks.channels, load_gate(model), queues), warn)
    return votes_on(passes, node_id, model, blocks.origin_epoch_s)


def telling_faults(passes: Iterable[Pass], warn: Callable[[UserError], None]) -> Iterator[Pass]:
    """Warns of each fault of a pair, once."""
    told = set()
    for pass_ in passes:
        if pass_.pair_fault and pass_.pair_fault not in told:
            told.add(pass_.pair_fault)
            warn(PAIR_FAULTS[pass_.pair_fault])
        yield pass_


def votes_on(
    passes: Iterable[Pass], node_id: str, model: Model, start_epoch_s: float = 0.0
) -> Iterator[Vote]:
    return Voter(node_id, model, run_id=node_id).cast_recorded(passes, start_epoch_s)
