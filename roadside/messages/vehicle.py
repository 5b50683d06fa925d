"""What the hub says of one vehicle."""

from pydantic import Field

from roadside.messages.message import Direction, Label, Message, Probability, UtcTime


class Vehicle(Message):
    """One vehicle. For each id, the highest revision stands."""

    TOPIC = "vehicles"

    id: str
    revision: int = 1
    supersedes: tuple[str, ...] = Field(default=(), description="Ids that this one replaces.")
    withdrawn: bool = Field(default=False, description="True if it is no longer to be counted.")
    time: UtcTime = Field(description="When it crossed the middle of the site.")
    offset_s: float | None = Field(default=None, description="Seconds into a replayed recording.")
    label: Label
    confidence: Probability | None
    speed_kmh: float | None
    direction: Direction | None
    nodes: tuple[str, ...] = Field(description="The nodes that heard it, in the order passed.")
    votes: tuple[str, ...] = Field(default=(), description="The id of each of those nodes' votes.")
