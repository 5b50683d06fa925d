"""What goes into the listener, and what comes out."""

from dataclasses import dataclass

from roadside.arrays import Floats32
from roadside.site.sensors import Channel

Samples = Floats32
# The 4960 Hz samples of each working channel, centred on the closest approach.
Excerpt = dict[Channel, Samples]


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive samples of one channel, with full scale at 1."""

    channel: Channel
    samples: Samples
    rate_hz: float
    start_s: float  # seconds into a recording, or on the boot clock when live
    second: Samples | None = None  # of a microphone pair; as many as `samples`, and in step

    @property
    def tracks(self) -> tuple[Samples, ...]:
        return (self.samples,) if self.second is None else (self.samples, self.second)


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
