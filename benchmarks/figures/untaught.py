"""Light and heavy with no tally

An untaught node replays each stream. The Grilstad clips (Q-Free and the TDT4290 course) are real,
last 2 s, and keep their level. They are laid at their real times over pink noise 20 dB under the
median clip. Settings were chosen on their first half and on other seeds of the simulator. The
second half is replayed alone, with its own warm-up. Heavy F1 counts a missed truck as an error, and
a match is within 1 s. Shares are of all votes. A truck and a car that pass together may
share one vote; it is the own vote of whichever is nearer to it.

The baseline scores each of the same passes by its mean level from 180 to 710 Hz, less half its mean
level from 710 to 2300 Hz. Two robust deviations over the median of the whole stream is heavy.

The wet road is simulated: 5 dB more above 1 kHz in the first half, which then dries at once. Rain
and wind are real, 10 dB under the median clip. The real road has no class labels. Tampere's cars
come from several recorders, and IDMT-Traffic's clips have lost their level. The Tampere stream is
not held out: it showed that a platoon must not count as a change of level.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.detection.events import Block, Pass
from edge_node.detection.listener import passes_in
from edge_node.detection.spectra import RATE_HZ, band_power
from edge_node.recordings.reading import read_clip
from passby.offline.node_replay import votes_on
from passby.simulator import SimulatedNode, Simulation, Traffic
from passby.simulator.mixing import LEVEL_BAND_HZ, amplitude, frequencies_hz
from roadside.arrays import MAD_TO_SD
from roadside.labels import HEAVY, ROLL_UP, UNKNOWN
from roadside.site.sensors import Sensor
from testkit.clip_stream import LaidClip, clip_stream, grilstad_clips, laid_clip, typical_power
from testkit.harness import DATA, Figure
from testkit.heard_votes import hear, passes_in_recordings
from testkit.scenes import arrival_scene
from testkit.scoring import score

_NODE = (SimulatedNode("n1", 0.0),)
_NO_TRUCKS = "under 2% heavy"
_OCTAVES_HZ = (180, 355), (355, 710), (710, 1400), (1400, 2300)


def measure() -> Iterator[Figure]:
    clips = grilstad_clips()
    half = len(clips) // 2
    start_s = clips[half].offset_s - clips[0].offset_s
    later = [replace(clip, offset_s=clip.offset_s - start_s) for clip in clips[half:]]
    target = "97% of trucks counted, F1 0.75, share within 3 points"
    for name, some in ("all", clips), ("first half", clips[:half]), ("second half", later):
        yield _figure(f"Grilstad, {name}", "assembled", some, _heard(clip_stream(some)), target)

    cars = [clip for clip in clips if clip.label != HEAVY]
    half = len(cars) // 2
    louder = [replace(clip, samples=clip.samples * amplitude(12)) for clip in cars[half:]]
    for name, blocks in {
        "": clip_stream(cars),
        ", 12 dB more gain from the middle": clip_stream(cars[:half] + louder),
        ", a wet road that dries": clip_stream([*map(_wet, cars[:half]), *cars[half:]]),
        ", rain from the middle": _with_weather(cars, "rain"),
        ", wind from the middle": _with_weather(cars, "wind"),
    }.items():
        yield _figure(
            f"Grilstad with no trucks{name}", "assembled", cars, _heard(blocks), _NO_TRUCKS
        )

    only_cars = Traffic(220, 220, (15, 110), mix=(("car", 1),))
    for name, scene in {
        "Cars in two lanes at 15 to 110 km/h": Simulation(3600, 21, only_cars, _NODE),
        "Real arrivals and sizes": arrival_scene(21, minutes=60),
        "Half are heavy": Simulation(3600, 21, Traffic(450), _NODE),
    }.items():
        yield _figure(name, "simulated", scene.truth, hear(scene)["n1"])

    scene = arrival_scene(21, minutes=60, recorded=True)
    yield _figure("Tampere's cars", "assembled", scene.truth, hear(scene)["n1"])
    clips = _idmt_clips()
    yield _figure("IDMT-Traffic, one site", "assembled", clips, _heard(clip_stream(clips)))
    for path in sorted((DATA / "road").glob("*.ogg")):
        passes = list(passes_in_recordings({"microphone": Sensor(file=path)}))
        yield _figure(f"The real road, hour {path.stem.removeprefix('hour')}", "real", [], passes)


def _heard(blocks: Iterable[Block]) -> list[Pass]:
    return list(passes_in(blocks, ["microphone"], load_gate()))


def _figure(
    name: str, data: Any, truth: Sequence[Any], passes: Sequence[Pass], target: str = ""
) -> Figure:
    votes = list(votes_on(passes, "n1", Model.starter()))
    pairs = score(truth, votes).pairs
    trucks = {at for at, vehicle in enumerate(truth) if ROLL_UP[vehicle.label] == HEAVY}

    def summary(heavy: Sequence[bool]) -> str:
        right = sum(true in trucks and heavy[found] for true, found in pairs)
        f1 = f"F1 {2 * right / (len(trucks) + sum(heavy)):.2f}, " if trucks else ""
        return f"{f1}{np.mean(heavy):.1%} heavy"

    measured = summary([vote.label == HEAVY for vote in votes])
    measured += f", {np.mean([vote.label == UNKNOWN for vote in votes]):.0%} unknown"
    if trucks:
        name += f": {len(trucks)} of {len(truth)} heavy, {len(trucks) / len(truth):.1%}"
        counted = sum(true in trucks for true, _ in pairs)
        heard = len(score([truth[at] for at in trucks], votes).pairs)
        measured += f"; trucks with a vote {heard}, with one of their own {counted}"
    return Figure(name, data, measured, target, summary(_two_deviations(passes)))


def _two_deviations(passes: Sequence[Pass]) -> list[bool]:
    scores_db = np.full(len(passes), np.nan)
    for at, pass_ in enumerate(passes):
        if (sound := pass_.excerpt.get("microphone")) is not None:
            middle = sound[max(len(sound) // 2 - RATE_HZ, 0) :][: 2 * RATE_HZ]
            levels_db = 10 * np.log10([band_power(middle, band).mean() for band in _OCTAVES_HZ])
            scores_db[at] = levels_db[:2].mean() - levels_db[2:].mean() / 2
    over_db = scores_db - np.nanmedian(scores_db)
    return list(over_db > 2 * MAD_TO_SD * np.nanmedian(np.abs(over_db)))


def _wet(clip: LaidClip) -> LaidClip:
    length = len(clip.samples)
    gains_db = np.interp(frequencies_hz(length, RATE_HZ), (500, 1000), (0, 5))
    samples = np.fft.irfft(np.fft.rfft(clip.samples) * 10 ** (gains_db / 20), length)
    return replace(clip, samples=samples.astype(np.float32))


def _with_weather(clips: Sequence[LaidClip], kind: str) -> Iterator[Block]:
    weather = read_clip(min((DATA / "ambience").glob(f"*{kind}*")))
    power = typical_power(clips) / amplitude(10) ** 2
    weather *= np.sqrt(power / band_power(weather, LEVEL_BAND_HZ).mean())
    for block in clip_stream(clips):
        if block.start_s > clips[len(clips) // 2].offset_s:
            places = np.arange(len(block.samples)) + round(block.start_s * RATE_HZ)
            yield replace(block, samples=block.samples + weather.take(places, mode="wrap"))
        else:
            yield block


def _idmt_clips() -> list[LaidClip]:
    folder = DATA / "idmt"
    with (folder / "test.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] in ("car", "truck")]
    chosen = np.random.default_rng(0).permutation(len(rows))[:300]
    return [
        laid_clip(8.0 * at, rows[row]["label"], folder / rows[row]["path"])
        for at, row in enumerate(chosen)
    ]
