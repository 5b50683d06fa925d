"""What the hub says of one clock-aligned period."""

from typing import Annotated, Literal

from pydantic import Field

from roadside.messages.message import Label, Message, Part, UtcTime

Heading = Literal["forward", "backward", "unknown"]


class Flow(Part):
    """The vehicles of a period, on the whole road or in one direction."""

    count: int | None = Field(description="As heard, not scaled up. Null for a gap.")
    classes: dict[Label, int] = Field(default={}, description="The count of each label heard.")
    heavy_share: float | None = Field(
        default=None, description="0 to 1, of those classed. Null if the classes cannot support it."
    )
    mean_speed_kmh: float | None = Field(default=None, description="Of all that have a speed.")
    p85_speed_kmh: float | None = Field(default=None, description="Of the free-flowing ones.")
    free_flowing: int = Field(
        default=0, description="Those with a speed and 5 s or more behind the vehicle in front."
    )
    mean_headway_s: float | None = Field(
        default=None, description="Between vehicles that follow each other in one direction."
    )


Span = tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(ge=0)]]


class CountEstimate(Part):
    """The vehicles that passed while the road was observed, hidden ones included."""

    count: int
    low: int = Field(description="With `high`, a range that holds the truth 9 times in 10.")
    high: int


class EstimatedBy(Part):
    """What `estimate` rests on, so that the centre can make it for any period."""

    gap_s: float = Field(ge=0, le=60, description="For how long a vehicle hides others.")
    tallied: int = Field(default=0, ge=0, description="Vehicles in the latest `passby verify`.")
    estimated: float = Field(default=0.0, ge=0, description="The estimate of those, beforehand.")


class ClassedBy(Part):
    model: str = Field(max_length=300)
    checked: bool = Field(description="Whether it had passed `passby verify` by this revision.")
    trusted_from: UtcTime | None = Field(
        default=None, description="Earlier labels are from a model that cannot tell heavy vehicles."
    )


class Bin(Flow, Message):
    """The traffic of one period. For each `start`, the highest revision is valid."""

    TOPIC = "counts"

    start: UtcTime
    end: UtcTime
    revision: int = Field(default=1, description="Rises by one with each change.")
    final: bool = Field(
        default=False,
        description="False while provisional. True once every node has reported the period, or a"
        " day after it; votes that come later still bring a new revision.",
    )
    coverage: float = Field(description="The share of the period in which the road was observed.")
    estimate: CountEstimate | None = Field(
        default=None, description="Null for a gap, and for what release 0.1.0 counted."
    )
    queue_share: float = Field(
        default=0.0, description="The share of the period with a queue. That time is not observed."
    )
    directions: dict[Heading, Flow] = Field(default={}, description="Each that had a vehicle.")
    crowded: bool = Field(
        default=False, description="At some time, traffic was too dense or slow to count reliably."
    )
    congested: bool | None = Field(
        default=None, description="True if a queue was heard or seen. False if a camera saw none."
    )
    clock_set: bool = Field(
        default=True, description="False if the hub had lost the time, so `start` may be too early."
    )
    intervals: dict[str, tuple[Span, ...]] | None = Field(
        default=None,
        description="When the road was `observed` and `crowded`, when it had `queues` and"
        " `interruptions`, when a camera saw `jams` and `no_jams`, and when the hub had an"
        " `unset_clock`: from and until, in seconds after `start`. Left out if never.",
    )
    classed_by: ClassedBy | None = Field(default=None, description="What gave the classes.")
    estimated_by: EstimatedBy | None = None
