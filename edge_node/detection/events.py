"""What goes into the listener, and what comes out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from edge_node.detection.pair.faults import PairFault
from edge_node.detection.pair.movement import Movement
from roadside.arrays import Floats32
from roadside.site.sensors import Channel, Pair

Samples = Floats32
# The 4960 Hz samples of each working channel, centred on the closest approach.
Excerpt = dict[Channel, Samples]


class ScoredFrames(NamedTuple):
    """The frames that end in some samples, and the pass network's scores that they complete."""

    frames: Floats32
    scores: Floats32
    carried: int = 0  # the first frame starts so many samples earlier


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive samples of one channel, with full scale at 1."""

    channel: Channel
    samples: Samples
    rate_hz: float
    start_s: float  # seconds into a recording, or on the boot clock when live
    second: Samples | None = None  # of a microphone pair; as many as `samples`, and in step
    pair: Pair | None = None
    follows: bool = True  # False if a live source lost samples just before it, however few
    patched_s: float = 0.0  # how much of it stands in for lost samples
    scored: ScoredFrames | None = None  # made in advance, on another core

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    @property
    def tracks(self) -> tuple[Samples, ...]:
        return (self.samples,) if self.second is None else (self.samples, self.second)

    def with_tracks(self, tracks: Iterable[Samples], rate_hz: float, start_s: float) -> "Block":
        each = iter(tracks)
        return Block(self.channel, next(each), rate_hz, start_s, next(each, None), self.pair)


def sensor_blocks(
    track: Callable[[int], Samples],
    numbers: Mapping[Channel, int],
    pair: Pair | None,
    rate_hz: float,
    start_s: float,
    follows: bool = True,
    patched_s: float = 0.0,
) -> Iterator[Block]:
    """A block for each sensor of one source. `track` counts from 0, and `numbers` from 1."""
    for channel, number in numbers.items():
        block = Block(channel, track(number - 1), rate_hz, start_s, None, None, follows, patched_s)
        paired = pair and channel == "microphone"
        yield replace(block, second=track(number), pair=pair) if paired else block


def highest_number(numbers: Mapping[Channel, int], pair: Pair | None) -> int:
    """How many channels a source needs."""
    return max(*numbers.values(), numbers.get("microphone", 0) + bool(pair))


@dataclass(frozen=True, slots=True)
class Pass:
    """One vehicle going by. The measures are those of the vote that it becomes."""

    time_s: float  # the closest approach, on the blocks' clock
    excerpt: Excerpt
    level_db: float | None
    ground_db: float | None
    rise_db: float
    width_s: float
    envelope_db: tuple[float, ...]
    envelope_start_s: float
    movement: Movement | None = None  # from a pair that works
    pair_fault: PairFault | None = None
    certainty: float | None = None
    time_sd_s: float | None = None
