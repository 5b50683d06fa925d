"""The status of a node."""

from typing import Literal

from pydantic import Field

from roadside.messages.message import Message, Part, Probability, UtcTime
from roadside.site.section import Name
from roadside.site.sensors import Channel

STATUS_EVERY_S = 10.0
UNREPORTED_S = 2 * STATUS_EVERY_S  # nodes have yet to say whether they listened in this time

SensorState = Literal["starting", "ok", "clipping", "flat", "lost", "ended"]


class SensorStatus(Part):
    """One sensor. Levels are in dB of its full scale; counts run from the node's start."""

    state: SensorState = Field(description="`ended`: a file has played to its end.")
    fault: str | None = Field(default=None, description="What is wrong, and the remedy.")
    rate_hz: float | None = None
    level_db: float | None = Field(default=None, description="Over the last second.")
    floor_db: float | None = Field(default=None, description="The noise between vehicles.")
    clipped_share: Probability = Field(default=0.0, description="Of the last 30 seconds.")
    gaps: int = Field(default=0, description="How often samples stopped and came back.")
    gap_s: float = Field(default=0.0, description="How long those gaps were, together.")
    patched_s: float = Field(default=0.0, description="Damaged serial samples, interpolated.")
    lost_share: Probability = Field(
        default=0.0, description="Of the last 30 seconds: patched, or in gaps of up to 2 s."
    )


class ClockStatus(Part):
    """The node's system clock."""

    synchronised: bool = Field(description="Whether a time service keeps it right just now.")
    steps: int = Field(default=0, description="How often it has jumped since the node started.")
    last_step_s: float | None = Field(default=None, description="The last jump; forward is plus.")


class NodeStatus(Message):
    """Sent every ten seconds and on a change. As the will it holds only `node` and `online`."""

    TOPIC = "nodes/{node}/status"
    SENDER = "node"
    RETAINED = True

    node: Name
    online: bool
    time: UtcTime | None = None
    boot: str | None = Field(default=None, description="Names the boot clock.")
    run: str | None = Field(default=None, max_length=64, description="New at each start.")
    monotonic_s: float | None = Field(default=None, description="`time` on the boot clock.")
    software: str | None = Field(default=None, description="The version of passby.")
    uptime_s: float | None = None
    listening_since: UtcTime | None = Field(
        default=None,
        description="A sensor has worked without a gap since then; null if none works.",
    )
    queue: bool = Field(default=False, description="Whether it hears a queue just now.")
    sensors: dict[Channel, SensorStatus] = Field(default={})
    clock: ClockStatus | None = None
    model: str | None = Field(default=None, description="The model's file name.")
    votes: int = Field(default=0, description="Cast since the node started.")
    backlog: int = Field(default=0, description="Messages that the hub has not yet stored.")
    discarded: int = Field(default=0, description="Messages deleted from a full outbox.")
    disk_problem: str | None = Field(default=None, description="Why votes wait in memory.")
    faults: tuple[str, ...] = Field(default=(), description="Workers that fail, a line each.")
