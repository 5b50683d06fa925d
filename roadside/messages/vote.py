"""What a node says of one pass."""

from typing import Annotated

from pydantic import Field

from roadside.messages.message import Direction, Label, Message, Probability, UtcTime
from roadside.site.section import Name

ENVELOPE_STEP_S = 922 / 4960  # one FFT hop

Decibels = Annotated[float, Field(ge=-400, le=400)]


class Vote(Message):
    """One pass at one node. Levels are in dB of that sensor's full scale."""

    TOPIC = "nodes/{node}/votes"
    SENDER = "node"

    id: str = Field(min_length=1, max_length=120, description="Never reused.")
    node: Name
    time: UtcTime = Field(description="The closest approach to the node.")
    monotonic_s: float | None = Field(default=None, description="That moment on the boot clock.")
    boot: str | None = Field(default=None, max_length=64, description="Names that boot.")
    clock_set: bool = Field(default=True, description="False if the node's clock was not set.")
    clock_synchronised: bool | None = Field(
        default=None, description="Whether a time service kept the node's clock right just then."
    )
    offset_s: float | None = Field(default=None, description="Seconds into a replayed recording.")
    label: Label
    probabilities: dict[Label, Probability] = Field(
        max_length=64, description="Calibrated, over vehicle classes; empty if no model could tell."
    )
    level_db: Decibels | None = Field(default=None, description="The microphone's peak level.")
    ground_db: Decibels | None = Field(default=None, description="The geophone's peak level.")
    rise_db: Decibels | None = Field(default=None, description="The peak over the noise floor.")
    width_s: float | None = Field(
        default=None, gt=0, le=600, description="How long the level stays within 3 dB of the peak."
    )
    envelope_db: tuple[Decibels, ...] = Field(
        default=(), max_length=128, description="The level around the pass, every 0.186 s."
    )
    envelope_start_s: float = Field(
        default=0.0, ge=-60, le=60, description="When the envelope starts, relative to `time`."
    )
    certainty: Probability | None = Field(
        default=None, description="That a lone microphone heard a vehicle, and not another sound."
    )
    time_sd_s: float | None = Field(
        default=None, gt=0, le=60, description="The expected deviation of the error in `time`."
    )
    direction: Direction | None = Field(
        default=None,
        description="From a microphone pair: `forward` is from its first towards its second.",
    )
    speed_kmh: float | None = Field(
        default=None, gt=0, le=400, description="From a pair whose lane distances are known."
    )
    speed_sd_kmh: float | None = Field(
        default=None, gt=0, le=400, description="The standard deviation of that speed's error."
    )
