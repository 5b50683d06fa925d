"""The interface of a source of blocks."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from threading import Event

from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.site.sensors import Channel

# A block's length adds to a vote's delay; each block costs the same CPU whatever its length.
BLOCK_S = 0.25
# A device that is silent for this long is opened again.
STALL_S = 2.0


@dataclass(frozen=True, slots=True)
class Lost:
    """A channel has stopped, until its next block."""

    channel: Channel
    fault: UserError | None  # None if it has simply played to its end


class Source(ABC):
    channels: Collection[Channel]
    reopens = True

    @abstractmethod
    def blocks(self, stop: Event) -> Iterator[Block]:
        """Open the device and yield blocks timed on the boot clock; an empty one ends a channel.

        Raise UserError if the device is missing, stalls or fails. It will be called again.
        """
