"""A survey of recordings."""

from collections.abc import Callable, Iterator, Sequence

from central_hub.counts.traffic import ObservedTraffic
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from edge_node.recordings.timeline import DatedRecording, channels_of, dated_blocks
from passby.offline.node_replay import votes_on
from roadside.errors import UserError


def survey_recordings(
    takes: Sequence[DatedRecording], model: Model, report: Callable[[float], None]
) -> ObservedTraffic:
    origin_s, channels = takes[0].start_epoch_s, channels_of(takes)
    observed = []

    def blocks() -> Iterator[Block]:
        for block in dated_blocks(takes, report):
            if _varies(block):  # a recorder with a dead microphone observed nothing
                start_s = origin_s + block.start_s
                observed.append((start_s, start_s + len(block.samples) / block.rate_hz))
            yield block

    votes = votes_on(passes_in(blocks(), channels, load_gate()), "survey", model, origin_s)
    rows = [(vote.time.timestamp(), vote.label, None, None, False) for vote in votes]
    if not observed:
        raise UserError(takes[0].path, "is a flat line", "Check the recorder, and --channel")
    return ObservedTraffic.of(rows, observed)


def _varies(block: Block) -> bool:
    """Its first samples nearly always settle it."""
    samples = block.samples
    return any((part != samples[:1]).any() for part in (samples[:64], samples))
