"""A site and its nodes."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, model_validator

from roadside.errors import UserError
from roadside.site.broker import Broker, Uplink
from roadside.site.camera import Camera
from roadside.site.hub import HubSettings, TeachingSettings
from roadside.site.report import ReportSettings
from roadside.site.section import Name, Section, SitePath
from roadside.site.sensors import Channel, Sensor

Side = Literal["left", "right"]


class FormerPlace(Section):
    """Where a node stood before it was moved."""

    until: AwareDatetime
    position_m: float
    side: Side | None = None


class Node(Section):
    id: Name
    position_m: float = 0.0
    side: Side | None = None
    formerly: tuple[FormerPlace, ...] = ()
    microphone: Sensor | None = None
    geophone: Sensor | None = None
    camera: Camera | None = None
    model: SitePath | None = None

    @model_validator(mode="after")
    def _pair_is_two_microphones(self) -> Self:
        first, ground = self.microphone, self.geophone
        if ground and ground.pair_m:
            raise ValueError("a geophone takes no pair_m")
        if first and first.pair_m and ground:
            source = {"file", "device", "serial"}
            shared = first.model_dump(include=source) == ground.model_dump(include=source)
            if shared and ground.channel - first.channel in (0, 1):
                raise ValueError(f"the geophone's channel {ground.channel} belongs to the pair")
        return self

    @property
    def sensors(self) -> dict[Channel, Sensor]:
        both: dict[Channel, Sensor | None] = {
            "microphone": self.microphone,
            "geophone": self.geophone,
        }
        return {channel: sensor for channel, sensor in both.items() if sensor}

    def place_at(self, time: datetime) -> "Node | FormerPlace":
        later = (place for place in self.formerly if time < place.until)
        return min(later, key=lambda place: place.until, default=self)


class Coordinates(Section):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Site(Section):
    version: Literal[1] = 1
    id: Name
    nodes: tuple[Node, ...] = Field(min_length=1, max_length=64)
    state_dir: SitePath = Path("state")
    one_way: bool = False
    time_zone: ZoneInfo = ZoneInfo("UTC")
    coordinates: Coordinates | None = None
    broker: Broker = Field(default_factory=Broker)
    uplink: Uplink | None = None
    hub: HubSettings = Field(default_factory=HubSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    teaching: TeachingSettings = Field(default_factory=TeachingSettings)

    @model_validator(mode="after")
    def _nodes_have_ids_and_positions(self) -> Self:
        [(name, uses)] = Counter(node.id for node in self.nodes).most_common(1)
        if uses > 1:
            raise ValueError(f"{uses} nodes have the id {name!r}")
        unplaced = [node.id for node in self.nodes if "position_m" not in node.model_fields_set]
        if unplaced and len(self.nodes) > 1:
            raise ValueError(f"node {unplaced[0]!r} has no position_m")
        return self

    @property
    def listeners(self) -> list[Node]:
        """All but those with only a camera. The hub's site file need not name a node's sensors."""
        return [node for node in self.nodes if node.sensors or not node.camera]

    @property
    def has_lone_node(self) -> bool:
        return len(self.listeners) == 1

    @property
    def pair_lanes_m(self) -> tuple[float, ...] | None:
        """None unless the only microphone is a pair. Empty if its lanes are not given."""
        microphones = [node.microphone for node in self.nodes if node.microphone]
        pair = microphones[0].pair if len(microphones) == 1 else None
        return (pair.lanes_m or ()) if pair else None

    def node(self, node_id: str) -> Node:
        for node in self.nodes:
            if node.id == node_id:
                return node
        known = ", ".join(node.id for node in self.nodes)
        raise UserError(f"site {self.id}", f"has no node {node_id!r}", f"Choose one of {known}")
