"""Listening to sensors that may fail: the passes, each sensor's health, and what was observed."""

import math
from collections.abc import Collection
from dataclasses import replace

from edge_node.capture.sensor_health import SensorHealth
from edge_node.capture.source import Lost
from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block, Pass
from edge_node.detection.gate import Gate
from edge_node.detection.listener import Listener
from edge_node.detection.pair.faults import PAIR_FAULTS
from edge_node.detection.queues import QueueFinder
from roadside.arrays import Interval
from roadside.messages.node_status import SensorStatus
from roadside.site.sensors import Channel


class SensorMonitor:
    def __init__(self, channels: Collection[Channel], gate: Gate, is_alone: bool = True) -> None:
        self.health = {channel: SensorHealth() for channel in channels}
        self.queues = QueueFinder(gate.site.profile, is_alone)
        self._listener = Listener(channels, gate, self.queues)
        self._closed: list[Interval] = []
        self._since_s = self._until_s = self._reported_s = -math.inf

    @property
    def listening_since_s(self) -> float | None:
        working = any(health.state in ("ok", "clipping") for health in self.health.values())
        return self._since_s if working else None

    def push(self, event: Block | Lost) -> list[Pass]:
        health = self.health[event.channel]
        if isinstance(event, Lost):
            passes = self._without_faulty_channels(self._listener.lose(event.channel))
            health.lose(event)
            return passes
        health.push(event)
        if health.alive_until_s > self._until_s:
            if health.alive_since_s > self._until_s + GAP_S:
                self._closed += self._cut(self._until_s)
                self._since_s = health.alive_since_s
            self._until_s = health.alive_until_s
        passes = self._listener.push(event)
        if any(pass_.level_db is not None for pass_ in passes):
            self.health["microphone"].dead_input.heard_a_pass()
        fault = self._listener.pair_fault(event.channel)
        health.pair_fault = PAIR_FAULTS[fault] if fault else None
        return self._without_faulty_channels(passes)

    def finish(self) -> list[Pass]:
        return self._without_faulty_channels(self._listener.finish())

    def observed(self) -> list[Interval]:
        """The new intervals in which a sensor worked, and whose passes have all been returned."""
        closed, self._closed = self._closed, []
        return closed + self._cut(min(self._until_s, self._listener.settled_s()))

    def status(self, channel: Channel) -> SensorStatus:
        return self.health[channel].status(self._listener.floor_db(channel))

    def _cut(self, end_s: float) -> list[Interval]:
        start_s = max(self._since_s, self._reported_s)
        if end_s <= start_s:
            return []
        self._reported_s = end_s
        return [(start_s, end_s)]

    def _without_faulty_channels(self, passes: list[Pass]) -> list[Pass]:
        """Hide a faulty sensor from the model. The vehicle still counts, as `unknown`."""
        bad = [name for name, health in self.health.items() if health.is_distorted]
        return [
            replace(pass_, excerpt={c: part for c, part in pass_.excerpt.items() if c not in bad})
            for pass_ in passes
        ]
