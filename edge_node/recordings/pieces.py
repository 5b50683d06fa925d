"""A few minutes of one file, decoded, resampled and scored: the work that the cores share.

Where a file is cut into pieces does not depend on the number of cores, so neither does any sample.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edge_node.classification.gate_model import load_pass_network
from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block, Samples
from edge_node.detection.frame_scores import AdvanceScorer
from edge_node.detection.resampling import Resampler
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.coverage import BlockLevel, block_level
from edge_node.recordings.reading import BLOCK_S, Recording
from edge_node.recordings.timeline import DatedRecording
from roadside.errors import UserError
from roadside.site.sensors import Channel

# Whole seconds, so that a piece starts on a sample at both rates.
PIECE_S = 300
MARGIN_S = 1  # read before and after a piece, for the resampler's filter
PART_S = 48  # the listener is faster on longer blocks, and takes more memory


@dataclass(frozen=True)
class Piece:
    dated: DatedRecording
    start_s: float  # in the file
    end_s: float
    heard_before: int  # how many samples the listener is expected to have had since its last gap


@dataclass
class Decoded:
    """The next part of a piece. Its times count from the start of the file."""

    dated: DatedRecording
    blocks: list[Block] = field(default_factory=list)
    levels: list[BlockLevel] = field(default_factory=list)
    fault: UserError | None = None  # the piece could be read no further


def pieces_of(track: Iterable[DatedRecording]) -> Iterator[Piece]:
    """Of files that hold the same sensors, in order of time."""
    heard, reached_s = 0, -math.inf
    for dated in track:
        heard = heard if dated.start_epoch_s - reached_s <= GAP_S else 0
        length_s = dated.duration_s / dated.stretch
        cuts_s = range(PIECE_S, int(length_s) - MARGIN_S if dated.seekable else 0, PIECE_S)
        for start_s, end_s in zip([0, *cuts_s], [*cuts_s, math.inf], strict=True):
            yield Piece(dated, start_s, end_s, heard + round(start_s * RATE_HZ))
        heard, reached_s = heard + int(length_s * RATE_HZ + 0.5), dated.end_epoch_s


def decode(piece: Piece) -> Iterator[Decoded]:
    dated, streams = piece.dated, dict[Channel, _Downsampler]()
    decoded, scale = Decoded(dated), dated.stretch
    # Each block must start close enough to the last one's end not to look like a gap.
    part_s = min(PART_S, GAP_S / 8 / abs(scale - 1)) if scale != 1 else PART_S
    from_s = max(0, piece.start_s - MARGIN_S)
    try:
        with Recording(dated.path) as recording:
            for block in recording.blocks(dated.numbers, min(BLOCK_S, part_s), from_s, dated.pair):
                if block.start_s >= piece.end_s + MARGIN_S:
                    break
                if block.start_s - from_s >= part_s:
                    decoded.blocks += [one for stream in streams.values() for one in stream.take()]
                    yield _stretched(decoded, scale)
                    decoded, from_s = Decoded(dated), block.start_s
                stream = streams.get(block.channel)
                if not stream or block.start_s - stream.end_s > GAP_S:
                    decoded.blocks += stream.finish() if stream else []
                    heard = 0 if stream else piece.heard_before
                    stream = streams[block.channel] = _Downsampler(block, piece, heard)
                stream.push(block)
                decoded.levels += map(block_level, _inside(block, piece))
    except UserError as error:
        decoded.fault = UserError(*error.args)
    decoded.blocks += [block for stream in streams.values() for block in stream.finish()]
    yield _stretched(decoded, scale)


class _Downsampler:
    """One unbroken channel at the listener's rate, or at its own if that is lower."""

    def __init__(self, first: Block, piece: Piece, heard_before: int) -> None:
        self._piece, self._channel, self._pair = piece, first.channel, first.pair
        self._rate_hz = min(first.rate_hz, RATE_HZ)
        self._resampler = Resampler(first) if first.rate_hz > RATE_HZ else None
        self._waiting: list[Sequence[Samples]] = []  # the tracks of each block
        self._start_s = self.end_s = first.start_s
        self._given = 0
        # A pair chooses its microphone as it goes. A file that cannot be cut has only one core.
        is_scored = first.channel == "microphone" and not first.pair and piece.dated.seekable
        is_scored &= self._rate_hz == RATE_HZ
        self._scorer = AdvanceScorer(load_pass_network(), heard_before) if is_scored else None

    def push(self, block: Block) -> None:
        self.end_s = block.end_s
        self._waiting.append(self._resampler.push(block) if self._resampler else block.tracks)

    def take(self) -> list[Block]:
        """All that was pushed since the last time, as one block."""
        if not self._waiting:
            return []
        tracks = [np.concatenate(parts) for parts in zip(*self._waiting, strict=True)]
        if self._resampler:
            for track, offset in zip(tracks, self._resampler.offsets, strict=True):
                track += offset
        start_s = self._start_s + self._given / self._rate_hz
        self._waiting, self._given = [], self._given + len(tracks[0])
        second = tracks[1] if self._pair else None
        block = Block(self._channel, tracks[0], self._rate_hz, start_s, second, self._pair)
        blocks = _inside(block, self._piece)
        if self._scorer:
            return [replace(one, scored=self._scorer.push(one.samples)) for one in blocks]
        return blocks

    def finish(self) -> list[Block]:
        if self._resampler:
            self._waiting.append(self._resampler.finish())
        return self.take()


def _inside(block: Block, piece: Piece) -> list[Block]:
    """The block without the piece's margins, if anything is left."""
    count, rate_hz = len(block.samples), block.rate_hz
    first = round(min(max(0, (piece.start_s - block.start_s) * rate_hz), count))
    end = round(min(max(0, (piece.end_s - block.start_s) * rate_hz), count))
    if 0 < end - first < count:
        tracks = (one[first:end] for one in block.tracks)
        return [block.with_tracks(tracks, rate_hz, block.start_s + first / rate_hz)]
    return [block] if first < end else []


def _stretched(decoded: Decoded, scale: float) -> Decoded:
    """On the true clock, which `passby record` knew better than the file's rate does."""
    if scale == 1:
        return decoded
    blocks = [replace(block, start_s=block.start_s * scale) for block in decoded.blocks]
    levels = [
        level._replace(start_s=level.start_s * scale, end_s=level.end_s * scale)
        for level in decoded.levels
    ]
    return replace(decoded, blocks=blocks, levels=levels)
