"""The status of a site."""

from typing import Literal

from pydantic import Field, JsonValue

from roadside.messages.message import Message, Part, UtcTime
from roadside.site.section import Name

UPLINK_STATUS_EVERY_S = 300.0
# A broker that restarted has forgotten the hub's will, but may have kept its last status.
SILENT_HUB_S = 3 * UPLINK_STATUS_EVERY_S

Reason = Literal[
    "offline", "sensor", "flat_line", "clipping", "clock", "disk", "deaf", "unreliable", "offset",
    "certificate", "broker", "uplink", "duty",
]  # fmt: skip


class Fault(Part):
    reason: Reason = Field(description="For programs.")
    detail: str = Field(description="For people.")


class NodeHealth(Part):
    """The hub's view of one node."""

    online: bool
    listening: bool = Field(default=False, description="A sensor works just now.")
    faults: tuple[Fault, ...] = Field(default=(), description="Empty if the node is healthy.")
    backlog: int = Field(default=0, description="Messages in the node's outbox.")
    software: str | None = None


class HubStatus(Message):
    """Sent on a change, and every 10 s (to the centre, 5 min). The will holds only `online`."""

    TOPIC = "status"
    RETAINED = True

    online: bool
    time: UtcTime | None = None
    software: str | None = Field(default=None, description="The version of passby.")
    clock_synchronised: bool | None = Field(default=None, description="The hub's own clock.")
    nodes: dict[Name, NodeHealth] = Field(default={})
    faults: tuple[Fault, ...] = Field(default=(), description="What is wrong with the hub itself.")
    coverage: float | None = Field(
        default=None, description="The share of the last day that was observed, as for bins."
    )
    traffic: Literal["flowing", "queue"] | None = Field(
        default=None, description="The traffic state just now. Null if the road is not observed."
    )
    last_vehicle: UtcTime | None = None
    dropped: int = Field(
        default=0, description="Malformed, oversized or foreign messages since the hub started."
    )
    uplink_backlog: int | None = Field(default=None, description="Messages waiting for the centre.")
    time_zone: str | None = Field(default=None, max_length=100, description="The site's IANA zone.")
    latitude: float | None = Field(default=None, ge=-90, le=90, description="Of the site.")
    longitude: float | None = Field(default=None, ge=-180, le=180)
    report: dict[str, JsonValue] = Field(default={}, description="The site file's `[report]`.")
    pair_lanes_m: tuple[float, ...] | None = Field(
        default=None, description="Its `lanes_m`, if the only microphone is a pair; may be empty."
    )
