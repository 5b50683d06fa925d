"""How a node tells a quiet road from a gap."""

from pydantic import Field

from roadside.messages.message import Message, UtcTime
from roadside.site.section import Name

LONGEST_INTERVAL_S = 900.0


class Listening(Message):
    """An interval in which a node had a working sensor. It is sent again as it grows."""

    TOPIC = "nodes/{node}/listening"
    SENDER = "node"

    id: str = Field(min_length=1, max_length=120, description="Never reused.")
    node: Name
    span: str = Field(min_length=1, max_length=120, description="The interval's constant id.")
    time: UtcTime = Field(description="When the interval began.")
    duration_s: float = Field(ge=0, le=LONGEST_INTERVAL_S)
    boot: str | None = Field(default=None, max_length=64, description="Names the boot clock.")
    monotonic_s: float | None = Field(default=None, description="`time` on the boot clock.")
    clock_set: bool = Field(default=True, description="False if the node's clock was not set.")
    queue: bool = Field(default=False, description="It heard a queue, and so could not count.")
    masked: bool = Field(default=False, description="Noise kept it from counting.")
