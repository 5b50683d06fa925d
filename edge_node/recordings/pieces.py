"""A few minutes of one file, decoded and resampled: the work that is shared among the cores.

Where a file is cut into pieces does not depend on the number of cores, so neither does any sample.
"""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block, Samples
from edge_node.detection.resampling import Resampler
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.coverage import BlockLevel, level_of
from edge_node.recordings.reading import BLOCK_S, Recording
from edge_node.recordings.timeline import DatedRecording
from roadside.errors import UserError
from roadside.site.sensors import Channel

# Whole seconds, so that a piece starts on a sample at both rates.
PIECE_S = 300
MARGIN_S = 1  # read before and after a piece, for the resampler's filter
PART_S = 30  # the listener takes 40% less time on blocks of this length than on those of 5 s


@dataclass(frozen=True)
class Piece:
    dated: DatedRecording
    start_s: float = 0.0  # in the file
    end_s: float = math.inf
    downsample: bool = True  # else that is left to the listener


@dataclass
class Decoded:
    """The next part of a piece. Its times count from the start of the file."""

    dated: DatedRecording
    blocks: list[Block] = field(default_factory=list)
    levels: list[BlockLevel] = field(default_factory=list)
    fault: UserError | None = None  # the piece could be read no further


def pieces_of(dated: DatedRecording) -> list[Piece]:
    end_s = int(dated.duration_s / dated.stretch) - MARGIN_S if dated.seekable else 0
    cuts_s = range(PIECE_S, end_s, PIECE_S)
    edges_s = zip([0, *cuts_s], [*cuts_s, math.inf], strict=True)
    return [Piece(dated, start_s, end_s) for start_s, end_s in edges_s]


def decode(piece: Piece) -> Iterator[Decoded]:
    dated, streams = piece.dated, dict[Channel, _Downsampler]()
    decoded, scale = Decoded(dated), dated.stretch
    try:
        with Recording(dated.path) as recording:
            # Each block must start close enough to the last one's end not to look like a gap.
            seconds = min(BLOCK_S, GAP_S / 4 / abs(scale - 1)) if scale != 1 else BLOCK_S
            from_s = max(0, piece.start_s - MARGIN_S)
            for block in recording.blocks(dated.numbers, seconds, from_s, dated.pair):
                if block.start_s >= piece.end_s + MARGIN_S:
                    break
                stream = streams.get(block.channel)
                if not stream or block.start_s - stream.end_s > GAP_S:
                    decoded.blocks += stream.finish() if stream else []
                    stream = streams[block.channel] = _Downsampler(block, piece)
                decoded.blocks += stream.push(block)
                decoded.levels += [level_of(inside) for inside in _inside(block, piece)]
                if decoded.levels and block.start_s - decoded.levels[0].start_s >= PART_S:
                    yield _stretched(decoded, scale)
                    decoded = Decoded(dated)
    except UserError as error:
        decoded.fault = UserError(*error.args)
    decoded.blocks += [block for stream in streams.values() for block in stream.finish()]
    yield _stretched(decoded, scale)


class _Downsampler:
    """One unbroken channel at the listener's rate, or at its own if that is lower."""

    def __init__(self, first: Block, piece: Piece) -> None:
        self._first, self._piece, self._given = first, piece, 0
        self._resampler = Resampler(first)
        self.end_s = first.start_s

    def push(self, block: Block) -> list[Block]:
        self.end_s = block.start_s + len(block.samples) / block.rate_hz
        if block.rate_hz <= RATE_HZ or not self._piece.downsample:
            return _inside(block, self._piece)
        return self._blocks(self._resampler.push(block))

    def finish(self) -> list[Block]:
        return self._blocks(self._resampler.finish())

    def _blocks(self, tracks: list[Samples]) -> list[Block]:
        start_s = self._first.start_s + self._given / RATE_HZ
        self._given += len(tracks[0])
        restored = map(operator.add, tracks, self._resampler.offsets)
        return _inside(self._first.with_tracks(restored, RATE_HZ, start_s), self._piece)


def _inside(block: Block, piece: Piece) -> list[Block]:
    """The block without the piece's margins, if anything is left."""
    first, end = (
        round(min(max(0, (edge_s - block.start_s) * block.rate_hz), len(block.samples)))
        for edge_s in (piece.start_s, piece.end_s)
    )
    tracks, start_s = (
        (one[first:end] for one in block.tracks),
        block.start_s + first / block.rate_hz,
    )
    return [block.with_tracks(tracks, block.rate_hz, start_s)] if first < end else []


def _stretched(decoded: Decoded, scale: float) -> Decoded:
    """On the true clock, which `passby record` knew better than the file's rate does."""
    if scale == 1:
        return replace(decoded, blocks=_joined(decoded.blocks))
    blocks = [replace(block, start_s=block.start_s * scale) for block in decoded.blocks]
    levels = [
        level._replace(start_s=level.start_s * scale, end_s=level.end_s * scale)
        for level in decoded.levels
    ]
    return replace(decoded, blocks=blocks, levels=levels)


def _joined(blocks: list[Block]) -> list[Block]:
    """Each channel's unbroken blocks as one, if they are already at the listener's rate."""
    runs: list[list[Block]] = []
    latest: dict[Channel, list[Block]] = {}
    for block in blocks:
        run = latest.get(block.channel)
        due_s = run[-1].start_s + len(run[-1].samples) / RATE_HZ if run else -math.inf
        if run and block.rate_hz == RATE_HZ and block.start_s - due_s < GAP_S / 2:
            run.append(block)
        else:
            latest[block.channel] = [block]
            runs.append(latest[block.channel])
    return [_as_one(run) if len(run) > 1 else run[0] for run in runs]


def _as_one(run: list[Block]) -> Block:
    tracks = map(np.concatenate, zip(*(block.tracks for block in run), strict=True))
    return run[0].with_tracks(tracks, RATE_HZ, run[0].start_s)
