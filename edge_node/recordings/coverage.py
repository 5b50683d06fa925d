"""When a recorder observed the road. With a dead microphone it did not."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block, Samples
from edge_node.detection.spectra import SILENCE
from roadside.arrays import Interval
from roadside.site.sensors import Channel

# An input with nothing on it gives a few counts of 16-bit noise, at a level that never changes.
FAINT_DB, STEADY_DB = -72.0, 1.5
STEADY_S = 300.0  # outdoors, a working microphone is not that steady for so long
LEVEL_SAMPLES = 4096  # they give a block's level to 0.1 dB


class BlockLevel(NamedTuple):
    channel: Channel
    start_s: float
    end_s: float
    level_db: float | None  # None for a flat line


def block_level(block: Block) -> BlockLevel:
    """Of a pair, the louder microphone's."""
    power = max(map(_variance, block.tracks))
    varies = power or any((samples != samples[0]).any() for samples in block.tracks)
    level_db = 10 * math.log10(power + SILENCE) if varies else None
    return BlockLevel(block.channel, block.start_s, block.end_s, level_db)


def _variance(samples: Samples) -> float:
    some = samples[:: max(1, len(samples) // LEVEL_SAMPLES)].astype(float)
    some -= some.sum() / len(some)
    return float(some @ some) / len(some)


@dataclass
class _Spell:
    start_s: float
    end_s: float
    faint_db: float | None  # its steady level, if it is faint


class FileCoverage:
    """Takes the levels of one file's blocks, in order."""

    def __init__(self) -> None:
        self._spells: dict[Channel, list[_Spell]] = {}
        self._read_s = 0.0

    def add(self, level: BlockLevel) -> None:
        self._read_s = max(self._read_s, level.end_s)
        spells = self._spells.setdefault(level.channel, [])
        if level.level_db is None:
            return
        faint = level.channel == "microphone" and level.level_db < FAINT_DB
        spell = _Spell(level.start_s, level.end_s, level.level_db if faint else None)
        if spells and spell.start_s - spells[-1].end_s < GAP_S and _alike(spells[-1], spell):
            spells[-1].end_s = spell.end_s
        else:
            spells.append(spell)

    def observed(self, channel: Channel) -> list[Interval]:
        """In seconds into the file."""
        spells, longest_s = self._spells.get(channel, []), STEADY_S
        if all(spell.faint_db is not None for spell in spells):
            longest_s = min(STEADY_S, 0.75 * self._read_s)
        dead = [s for s in spells if s.faint_db is not None and s.end_s - s.start_s >= longest_s]
        if dead and longest_s < STEADY_S:
            return []
        intervals: list[Interval] = []
        for spell in (spell for spell in spells if spell not in dead):
            joins = intervals and spell.start_s - intervals[-1][1] < GAP_S
            intervals.append((intervals.pop()[0] if joins else spell.start_s, spell.end_s))
        return intervals


def _alike(first: _Spell, second: _Spell) -> bool:
    if first.faint_db is None or second.faint_db is None:
        return first.faint_db is second.faint_db
    return abs(first.faint_db - second.faint_db) < STEADY_DB
