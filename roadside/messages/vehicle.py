"""What the hub says of one vehicle."""

from pydantic import Field

from roadside.messages.message import Direction, Label, Message, Probability, UtcTime


class Vehicle(Message):
    """One vehicle. For each id, the highest revision is valid."""

    TOPIC = "vehicles"

    id: str = Field(description="Stays the same through every correction.")
    revision: int = Field(default=1, description="Rises with each correction.")
    supersedes: tuple[str, ...] = Field(default=(), description="Ids that this one replaces.")
    withdrawn: bool = Field(default=False, description="True if it is no longer to be counted.")
    time: UtcTime = Field(description="When it crossed the middle of the site.")
    offset_s: float | None = Field(default=None, description="Seconds into a replayed recording.")
    label: Label = Field(description="Its class; `unknown` if that is uncertain.")
    confidence: Probability | None = Field(description="How likely the label is right.")
    speed_kmh: float | None = Field(description="The mean from the first node to the last.")
    direction: Direction | None = Field(description="`forward` is towards rising `position_m`.")
    nodes: tuple[str, ...] = Field(description="The nodes that heard it, in the order passed.")
    votes: tuple[str, ...] = Field(default=(), description="The id of each of those nodes' votes.")
    passed_s: tuple[float, ...] = Field(
        default=(),
        description="When each of those nodes heard it, in seconds after `time`, clocks corrected.",
    )
    mixed: tuple[str, ...] = Field(
        default=(), description="Those nodes that heard it as one pass with another vehicle."
    )
    crowded: bool = Field(
        default=False, description="True if traffic was too dense or slow to be counted reliably."
    )
