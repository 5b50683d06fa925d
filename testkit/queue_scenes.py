"""A queue assembled from real engines, and the real sounds that must not be taken for one."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from central_hub.counts.interruptions import Uncounted
from edge_node.classification.gate_model import load_gate
from edge_node.detection.counting_rule import CountingRule
from edge_node.detection.events import Block, Samples
from edge_node.detection.listener import passes_in
from edge_node.detection.queues import QueueFinder
from edge_node.detection.spectra import RATE_HZ, band_power, resample
from passby.simulator import SimulatedNode, Simulation, Traffic, Trip
from passby.simulator.mixing import CAR_PEAK_DB, LEVEL_BAND_HZ, Sound, amplitude
from passby.simulator.physical import PhysicalVoice
from roadside.site.sensors import Channel
from testkit.real_clips import clip_at, listed

# Settings were chosen on the first recordists, and figures are measured on the others.
VALIDATION = ("araatikainen", "petrijuhani", "santeri_m", "jinhangao", "soundbender123")
TEST = ("aleksin", "huy_truong_tuni", "nhandnguyen")
_STEADY_DB = 6.0  # a clip whose level varies less is of a vehicle that idles or crawls
_FADE = RATE_HZ // 4
_SPACING_M, _LANE_M, _AUDIBLE_M = 9.0, 5.0, 40.0


@cache
def idling_clips(recordists: tuple[str, ...]) -> list[Samples]:
    clips = []
    for row in listed("tampere"):
        if row["group"] in recordists and (row["label"] == "bus" or row["name_hint"] == "idl"):
            clip = clip_at(row["path"])
            power = band_power(clip, LEVEL_BAND_HZ)
            if np.ptp(np.percentile(10 * np.log10(power + 1e-20), [5, 95])) < _STEADY_DB:
                clips.append((clip - clip.mean()) / np.sqrt(power.mean()))
    return clips


def joined(clips: Sequence[Samples], seconds: float) -> Samples:
    """The clips in turn, again and again, each fading into the next."""
    length, at, turn = round(seconds * RATE_HZ), 0, 0
    sound = np.zeros(length + max(map(len, clips)), np.float32)
    while at < length:
        clip = clips[turn % len(clips)]
        from_end = np.minimum(np.arange(len(clip)), np.arange(len(clip))[::-1])
        sound[at : at + len(clip)] += clip * np.sqrt(np.minimum(from_end / _FADE, 1))
        at, turn = at + len(clip) - _FADE, turn + 1
    return sound[:length]


def assembled_queue(
    seed: int, seconds: float, speed_kmh: float, recordists: tuple[str, ...] = TEST
) -> Samples:
    """A line of vehicles that stops and goes at this mean speed. Each has one real engine."""
    random, clips = np.random.default_rng(seed), idling_clips(recordists)
    times_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    wave = 2 * np.pi / random.uniform(20, 60)
    moved_m = speed_kmh / 3.6 * (times_s + np.sin(wave * times_s) / wave)
    sound = np.zeros(len(times_s), np.float32)
    for place_m in np.arange(-_AUDIBLE_M, moved_m[-1] + _AUDIBLE_M, _SPACING_M):
        place_m += random.uniform(-2, 2)
        first, last = np.searchsorted(moved_m, [place_m - _AUDIBLE_M, place_m + _AUDIBLE_M])
        engine = joined([clips[random.integers(len(clips))]], (last - first) / RATE_HZ)
        gain = 0.02 * 10 ** (random.normal(0, 3) / 20) * _LANE_M
        sound[first:last] += engine * gain / np.hypot(moved_m[first:last] - place_m, _LANE_M)
    return sound


def idling_beside_road(seed: int, flow: float, under_db: float) -> Samples:
    """Ten minutes of a two-way road. For the last five, a real engine idles beside the node."""
    traffic = Traffic(flow / 2, flow / 2, mix=(("car", 0.9), ("truck", 0.1)))
    block = next(Simulation(600, seed, traffic, (SimulatedNode("n1", 0.0),)).blocks("n1", 600))
    sound, clips = resample(block.samples, block.rate_hz), idling_clips(TEST)
    engine = joined([clips[np.random.default_rng(seed).integers(len(clips))]], 300)
    sound[-len(engine) :] += engine * amplitude(CAR_PEAK_DB - under_db)
    return sound


class WithoutEngines(PhysicalVoice):
    """At a crawl, a vehicle's tyres alone are about 20 dB quieter."""

    def sound(self, trip: Trip, node: SimulatedNode, index: int, channel: Channel) -> Sound:
        sound = super().sound(trip, node, index, channel)
        gain = amplitude(-20) if trip.speed_kmh < 20 else 1
        return Sound(sound.start_s, lambda: gain * sound.render())


def other_sound(name: str, seconds: float) -> Samples:
    """The clips of one kind in `not_vehicles/`, at one level."""
    clips = [clip_at(row["path"]) for row in listed("not_vehicles") if row["sound"] == name]
    return joined([0.02 * clip / clip.std() for clip in clips if clip.any()], seconds)


@cache
def road_sound(seconds: float, **traffic: Any) -> Samples:
    scene = Simulation(seconds, 5, Traffic(**traffic), (SimulatedNode("n1", 0.0),))
    sound = next(scene.blocks("n1", seconds))
    return resample(sound.samples, sound.rate_hz)


def blocks_of(samples: Samples, size: int = 50_000, start_s: float = 0.0) -> Iterator[Block]:
    for first in range(0, len(samples), size):
        part = samples[first : first + size].astype(np.float32)
        yield Block("microphone", part, RATE_HZ, start_s + first / RATE_HZ)


def uncounted_in(
    blocks: Iterable[Block],
    channels: Iterable[Channel] = ("microphone",),
    rule: CountingRule | None = None,
    is_alone: bool = True,
) -> Uncounted:
    finder, gate = QueueFinder(is_alone=is_alone), load_gate()
    gate.rule = rule
    list(passes_in(blocks, channels, gate, finder))
    return Uncounted.of(finder.take())
