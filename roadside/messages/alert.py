"""What the hub says of a vehicle that is driven abnormally, or of a queue."""

from typing import Literal

from pydantic import Field

from roadside.messages.message import Label, Message, UtcTime

Kind = Literal["wrong_way", "stop", "hard_braking", "unusual", "queue"]


class Alert(Message):
    """One vehicle's abnormal driving, or a queue. For each id, the highest revision is valid."""

    TOPIC = "alerts"

    id: str = Field(description="The vehicle's id, or the queue's.")
    revision: int = Field(default=1, description="Rises with each correction of the alert.")
    withdrawn: bool = Field(default=False, description="True if later votes disproved it.")
    kind: Kind = Field(description="`unusual`: unlike any passage that the site has learnt.")
    time: UtcTime = Field(description="When the vehicle crossed mid-site, or the queue began.")
    label: Label = Field(description="The vehicle's class; `unknown` for a queue.")
    speed_kmh: float | None = Field(description="The vehicle's mean speed.")
    between: tuple[str, str] = Field(description="The nodes between which it happened.")
    detail: str = Field(description="For people.")
    until: UtcTime | None = Field(default=None, description="When a queue ended; null until then.")
