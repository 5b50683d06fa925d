"""A site, its traffic and its sound source: the truth, and what each node records."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from edge_node.detection.events import Block
from passby.simulator.ambience import Disturbance, disturbances, pink_noise
from passby.simulator.driving import far_trips, own_trips
from passby.simulator.mixing import RATES_HZ, Sound, amplitude, mix
from passby.simulator.pair import SimulatedPair
from passby.simulator.physical import PhysicalVoice
from passby.simulator.recorded import RecordedVoice
from passby.simulator.road import SimulatedNode, row_of_posts
from passby.simulator.traffic import RoadSection, Traffic
from passby.simulator.trips import Trip
from roadside.site import Site
from roadside.site.sensors import Channel


@dataclass(frozen=True)
class Simulation:
    """The seed changes the traffic and the noise, never the site's geometry or gains."""

    duration_s: float
    seed: int = 0
    traffic: Traffic = field(default_factory=Traffic)
    posts: tuple[SimulatedNode, ...] = field(default_factory=row_of_posts)
    voice: PhysicalVoice | RecordedVoice = field(default_factory=PhysicalVoice)
    pair: SimulatedPair | None = None  # in place of each node's microphone

    @cached_property
    def truth(self) -> list[Trip]:
        """The vehicles to be counted, in time order."""
        return own_trips(self._traffic, self._section, self.seed)

    @cached_property
    def site(self) -> Site:
        return Site.model_validate(self.site_tables())

    def site_tables(self) -> dict[str, object]:
        """The site file's content. Each node has one recording, with a channel for each sensor."""
        nodes = [
            {"id": node.id, "position_m": node.position_m, "side": node.side} | self._sensors(node)
            for node in self.posts
        ]
        return {"id": "simulated", "one_way": self.traffic.one_way, "nodes": nodes}

    @property
    def tracks(self) -> tuple[Channel, ...]:
        """The sensor on each channel of a recording."""
        return ("microphone", *self.voice.channels) if self.pair else self.voice.channels

    def _sensors(self, node: SimulatedNode) -> dict[Channel, dict[str, object]]:
        sensors: dict[Channel, dict[str, object]] = {
            channel: {"file": f"{node.id}.wav", "channel": self.tracks.index(channel) + 1}
            for channel in self.voice.channels
        }
        if pair := self.pair:
            sensors["microphone"] |= {"pair_m": pair.spacing_m, "lanes_m": pair.lanes_m(node)}
        return sensors

    def blocks(self, node_id: str, seconds: float = 10.0) -> Iterator[Block]:
        """What one node records, its channels in turn, each at its rate in `RATES_HZ`."""
        index = [node.id for node in self.posts].index(node_id)
        channels = [self._channel(index, channel, seconds) for channel in self.voice.channels]
        for blocks in zip(*channels, strict=True):
            yield from blocks

    def _channel(self, index: int, channel: Channel, seconds: float) -> Iterator[Block]:
        node, rate_hz = self.posts[index], RATES_HZ[channel]
        number = self.voice.channels.index(channel)
        random = np.random.default_rng([self.seed, 5, index, number])
        pair = self.pair if channel == "microphone" else None
        below_db = self.voice.noise_below_db
        ambient = pair.ambient(below_db, random) if pair else pink_noise(channel, below_db, random)
        sounds = self._sounds(index, channel)
        spread = np.random.default_rng([index, number]).uniform(-1, 1)
        gain = amplitude(spread * self.voice.gain_spread_db)
        # Whole milliseconds, which both channels can hold exactly.
        length, block = (
            round(time_s * 1000) * rate_hz // 1000 for time_s in (self.duration_s, seconds)
        )
        for count, samples in enumerate(mix(sounds, ambient, rate_hz, length, block)):
            samples *= gain
            if node.gain_change_db:
                changed = max(round(node.gain_change_s * rate_hz) - count * block, 0)
                samples[changed:] *= amplitude(node.gain_change_db)
            first, second = samples.T.copy() if pair else (samples, None)
            yield Block(channel, first, rate_hz, count * block / rate_hz, second)

    def _sounds(self, index: int, channel: Channel) -> list[Sound]:
        node = self.posts[index]
        if node.deaf:
            return []
        noises = self._disturbances if channel == "microphone" else []
        if self.pair and channel == "microphone":
            sounds = [self.pair.vehicle(trip, node, index) for trip in self._audible]
            sounds += [self.pair.disturbance(noise, node) for noise in noises]
        else:
            sounds = [self.voice.sound(trip, node, index, channel) for trip in self._audible]
            sounds += [noise.sound(node) for noise in noises]
        return [replace(sound, start_s=sound.start_s + node.clock_offset_s) for sound in sounds]

    @cached_property
    def _traffic(self) -> Traffic:
        return replace(self.traffic, mix=self.traffic.mix or self.voice.mix)

    @cached_property
    def _section(self) -> RoadSection:
        positions_m = [node.position_m for node in self.posts]
        return RoadSection(min(positions_m), max(positions_m), self.duration_s)

    @cached_property
    def _audible(self) -> list[Trip]:
        return self.truth + far_trips(self._traffic, self._section, self.seed)

    @cached_property
    def _disturbances(self) -> list[Disturbance]:
        return disturbances(self.traffic.disturbances_per_hour, self._section, self.seed)
