"""A survey of recordings."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from central_hub.counts.traffic import ObservedTraffic
from edge_node.classification.gate_model import load_gate
from edge_node.classification.voting import model_for
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from edge_node.recordings.timeline import dated_blocks, find_recordings, sensors_in
from passby.offline.feedback import QUIET, Feedback
from passby.offline.node_replay import votes_on
from roadside.errors import UserError
from roadside.site.sensors import Channel


def survey_files(
    paths: Sequence[Path],
    starts_epoch_s: Sequence[float],
    numbers: Mapping[Channel, int],
    model_file: Path | None,
    feedback: Feedback = QUIET,
) -> ObservedTraffic:
    recordings = find_recordings(paths, starts_epoch_s, numbers)
    origin_s, channels = recordings[0].start_epoch_s, sensors_in(recordings)
    if not origin_s:
        feedback.warn(
            UserError(recordings[0].path, "is dated 1970-01-01", "Give --start to date it")
        )
    model, observed = model_for(model_file, channels), []

    def blocks() -> Iterator[Block]:
        for block in dated_blocks(recordings, feedback.progress):
            if _varies(block):  # a recorder with a dead microphone observed nothing
                start_s = origin_s + block.start_s
                observed.append((start_s, start_s + len(block.samples) / block.rate_hz))
            yield block

    votes = votes_on(passes_in(blocks(), channels, load_gate()), "survey", model, origin_s)
    rows = [(vote.time.timestamp(), vote.label, None, None, False) for vote in votes]
    if not observed:
        raise UserError(recordings[0].path, "is a flat line", "Check the recorder, and --channel")
    return ObservedTraffic.of(rows, observed)


def _varies(block: Block) -> bool:
    """The first samples are tested first, since they nearly always vary."""
    samples = block.samples
    return any((part != samples[:1]).any() for part in (samples[:64], samples))
