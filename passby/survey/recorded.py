"""A survey of recordings."""

from collections.abc import Callable, Iterator, Sequence

from central_hub.counts.traffic import Traffic
from edge_node.hearing.events import Block
from edge_node.hearing.listener import passes_in
from edge_node.model import Model
from edge_node.replay import votes_on
from edge_node.takes import Take, channels_of, take_blocks
from roadside.errors import UserError


def survey_takes(takes: Sequence[Take], model: Model, report: Callable[[float], None]) -> Traffic:
    origin_s, channels = takes[0].start_epoch_s, channels_of(takes)
    observed = []

    def blocks() -> Iterator[Block]:
        for block in take_blocks(takes, report):
            if _varies(block):  # a recorder with a dead microphone observed nothing
                start_s = origin_s + block.start_s
                observed.append((start_s, start_s + len(block.samples) / block.rate_hz))
            yield block

    votes = votes_on(passes_in(blocks(), channels), "survey", model, origin_s)
    rows = [(vote.time.timestamp(), vote.label, None, None, False) for vote in votes]
    if not observed:
        raise UserError(takes[0].path, "is a flat line", "Check the recorder, and --channel")
    return Traffic.of(rows, observed)


def _varies(block: Block) -> bool:
    """Its first samples nearly always settle it."""
    samples = block.samples
    return any((part != samples[:1]).any() for part in (samples[:64], samples))
