"""The blocks of a whole timeline, decoded on all cores and given in order."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

import numpy as np

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block
from edge_node.recordings.coverage import FileCoverage
from edge_node.recordings.pieces import PART_S, PIECE_S, Decoded, decode, pieces_of
from edge_node.recordings.timeline import DatedRecording
from roadside.errors import UserError
from roadside.site.sensors import Channel
from roadside.system.cores import chain_on_all_cores

WORTH_PROCESSES_S = 600
# How far a process may decode ahead, at 20 kB a second. A file that cannot be cut needs more.
AHEAD_S, UNCUT_AHEAD_S = PIECE_S + 2 * PART_S, 3600


class DatedBlocks:
    """Blocks timed from the first recording's start. An empty one says that a channel pauses.

    A file that turns out to be damaged leaves a gap. Afterwards, `coverage` and `faults` tell of
    each recording.
    """

    def __init__(
        self,
        recordings: Sequence[DatedRecording],
        report: Callable[[float], None] = lambda share: None,
    ) -> None:
        self._recordings, self._report = recordings, report
        self.origin_epoch_s = recordings[0].start_epoch_s
        self.channels = list(dict.fromkeys(name for one in recordings for name in one.numbers))
        self.coverage: dict[DatedRecording, FileCoverage] = defaultdict(FileCoverage)
        self.faults: dict[DatedRecording, UserError] = {}

    def __iter__(self) -> Iterator[Block]:
        tracks: dict[tuple[Channel, ...], list[DatedRecording]] = defaultdict(list)
        for dated in self._recordings:
            tracks[tuple(dated.numbers)].append(dated)
        total_s, done_s = sum(one.duration_s * len(one.numbers) for one in self._recordings), 0.0
        for block in heapq.merge(*map(self._track, tracks.values()), key=attrgetter("start_s")):
            done_s += block.duration_s
            self._report(min(1, done_s / total_s))
            yield block

    def _track(self, track: list[DatedRecording]) -> Iterator[Block]:
        def pause(at_s: float) -> Iterator[Block]:
            return (Block(name, np.empty(0, np.float32), 1, at_s) for name in track[0].numbers)

        pieces = list(pieces_of(track))
        if sum(dated.duration_s for dated in track) < WORTH_PROCESSES_S:
            parts: Iterator[Decoded] = chain.from_iterable(map(decode, pieces))
        else:
            ahead_s = AHEAD_S if all(dated.seekable for dated in track) else UNCUT_AHEAD_S
            parts = chain_on_all_cores(decode, pieces, round(ahead_s / PART_S))
        reached_s = 0.0
        for part in parts:
            start_s = part.dated.start_epoch_s - self.origin_epoch_s
            for level in part.levels:
                self.coverage[part.dated].add(level)
            if part.fault:
                self.faults.setdefault(part.dated, part.fault)
            for block in part.blocks:
                if start_s + block.start_s - reached_s > GAP_S:
                    yield from pause(reached_s)
                yield replace(block, start_s=start_s + block.start_s)
                reached_s = max(reached_s, start_s + block.start_s + block.duration_s)
        yield from pause(reached_s)
