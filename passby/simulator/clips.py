"""Single labelled passes, to train on."""

from dataclasses import replace

import numpy as np

from edge_node.detection.clip import excerpt_of
from edge_node.detection.events import Excerpt
from edge_node.detection.spectra import resample
from passby.simulator.ambience import pink_noise
from passby.simulator.driving import lane_trips
from passby.simulator.mixing import RATES_HZ, amplitude, mix
from passby.simulator.physical import PhysicalVoice
from passby.simulator.road import LANE_WIDTH_M, SimulatedNode
from passby.simulator.traffic import RoadSection, Traffic

_CLIP_S = 5


def simulated_clip(label: str, seed: int) -> Excerpt:
    """One vehicle alone, in the near or the far lane, cut as the listener would cut it."""
    random = np.random.default_rng(seed)
    traffic, section = Traffic(mix=((label, 1.0),)), RoadSection(0, 0, _CLIP_S)
    trip = next(lane_trips(traffic, section, "forward", LANE_WIDTH_M / 2, random))
    trip = replace(trip, offset_s=_CLIP_S / 2)
    node, voice = (
        SimulatedNode("n1", 0.0, "left" if random.random() < 0.5 else "right"),
        PhysicalVoice(),
    )
    clip: Excerpt = {}
    for channel in voice.channels:
        rate_hz = RATES_HZ[channel]
        ambient = pink_noise(channel, voice.noise_below_db, random)
        sounds = [voice.sound(trip, node, 0, channel)]
        [samples] = mix(sounds, ambient, rate_hz, _CLIP_S * rate_hz, _CLIP_S * rate_hz)
        gain = amplitude(random.uniform(-1, 1) * voice.gain_spread_db)
        clip[channel] = resample(samples * gain, rate_hz)
    return excerpt_of(clip)
