"""One microphone in noise as loud as the traffic

Each scene is ten minutes of Grilstad's test days at 450 vehicles an hour, voiced by real Tampere
cars or by the simulator. A real noise is added from the start, or after 200 s, at a mean level
from 12 dB under a car's peak to 6 dB over it. The shipped detector was trained on these noises. The
rule for masking was chosen on other seeds, and on other recordings of wind, rain and thunder.

A scene is wrong if its estimate is over 20%, and over four vehicles, from the vehicles that passed
while it was observed. The baseline is the same votes, with all time taken as observed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

import passby
from central_hub.counts.bin_table import BinTable, streams_of
from central_hub.counts.coverage import are_within
from central_hub.counts.interruptions import Uncounted
from central_hub.counts.resolution import MICROPHONE_GAP_S, Resolution
from central_hub.counts.traffic import ObservedTraffic
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, band_power, resample
from passby.simulator import SimulatedPair, Simulation
from passby.simulator.mixing import CAR_PEAK_DB, LEVEL_BAND_HZ, amplitude
from testkit.harness import Figure
from testkit.heard_sites import without_geophones
from testkit.queue_scenes import joined
from testkit.real_clips import clip_at, listed
from testkit.scenes import arrival_scene

_SCENE_S, _ONSET_S, _RISE_S = 600, 200, 30
_NOISES = "wind", "rain", "thunderstorm", "waves", "speech"


def measure() -> Iterator[Figure]:
    scenes = [arrival_scene(950, recorded=True), arrival_scene(951)]
    roads = [(scene, _sound(scene)) for scene in scenes]
    first = {row["sound"]: row["path"] for row in reversed(listed("ambience"))}
    noises = [joined([clip_at(first[kind])], _SCENE_S) for kind in _NOISES]
    noises = [noise / np.sqrt(band_power(noise, LEVEL_BAND_HZ).mean()) for noise in noises]
    onset = np.clip((np.arange(_SCENE_S * RATE_HZ) / RATE_HZ - _ONSET_S) / _RISE_S, 0, 1)
    for (when, course), level_db in product(
        {"after 200 s": onset, "from the start": 1}.items(), (-12, -6, 0, 6)
    ):
        gain = course * amplitude(CAR_PEAK_DB + level_db)
        heard = [(scene, sound + gain * noise) for (scene, sound), noise in product(roads, noises)]
        yield _row(f"Five noises at {level_db:+} dB, {when}", "assembled", heard)
    for levels_db in (15, 20, 25), (30, 35, 40):
        windy = [replace(scenes[1], pair=SimulatedPair(0.3, wind_db=db)) for db in levels_db]
        what = f"Wind on the microphone, {levels_db[0]} to {levels_db[-1]} dB over a car"
        yield _row(what, "simulated", [(scene, _sound(scene)) for scene in windy])
    slow = [
        arrival_scene(960 + at, flow=flow, speeds_kmh=speeds)
        for at, (flow, speeds) in enumerate(product((100, 200, 300, 450), ((10, 20), (15, 25))))
    ]
    what = "No noise, 100 to 450 an hour at 10 to 25 km/h"
    yield _row(what, "simulated", [(scene, _sound(scene)) for scene in slow])


def _sound(scene: Simulation) -> Samples:
    [block] = without_geophones(scene).blocks("n1", _SCENE_S)
    return resample(block.samples, block.rate_hz)


def _row(what: str, data: str, heard: Sequence[tuple[Simulation, Samples]]) -> Figure:
    outcomes = []
    for scene, sound in heard:
        votes = passby.detect(np.float32(sound), rate_hz=RATE_HZ)
        rows = [(vote.offset_s, "car", None, None, False) for vote in votes]
        traffic = ObservedTraffic.of(rows, [(0, _SCENE_S)])
        traffic = replace(traffic, resolutions=[Resolution(MICROPHONE_GAP_S)])
        counted = traffic.as_counted(Uncounted.of(votes.spells))
        share = np.diff(counted.observed).sum() / _SCENE_S
        outcomes.append((_is_wrong(scene, counted), share, _is_wrong(scene, traffic)))
    wrong, shares, plain = np.transpose(outcomes)
    measured = f"{wrong.sum():.0f} of {len(heard)}, {shares.mean():.0%}"
    return Figure(
        f"{what}: scenes wrong, time observed", data, measured, "none", f"{plain.sum():.0f}"
    )


def _is_wrong(scene: Simulation, traffic: ObservedTraffic) -> bool:
    truth = are_within(traffic.observed, np.array([trip.offset_s for trip in scene.truth])).sum()
    [estimate] = BinTable(traffic, streams_of(traffic), np.array([0, _SCENE_S])).estimates.count
    return abs(estimate - truth) > max(0.2 * truth, 4)
