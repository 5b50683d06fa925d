"""When a node was listening."""

from pydantic import Field

from roadside.messages.message import Message, UtcTime
from roadside.site.section import Name


class Listening(Message):
    """A stretch in which a sensor worked. It is sent after that stretch's votes, and as surely."""

    TOPIC = "nodes/{node}/listening"

    id: str = Field(min_length=1, max_length=120, description="Never reused.")
    node: Name
    start: UtcTime
    end: UtcTime
    monotonic_s: float = Field(description="The start on the boot clock.")
    boot: str = Field(max_length=64, description="Names the boot that `monotonic_s` counts from.")
    clock_set: bool = Field(
        description="If true, `start` less `monotonic_s` dates what this boot sent while false."
    )
