"""Slow passes, other sounds and the geophone

Scenes are real Tampere car passes, which are slow and ragged, over pink noise 20 dB below them.
Their times are real arrivals from Grilstad, at about 450 an hour in two directions. In the tidy
scenes they are at least 3 s apart, which is much easier. A match is within 1 s. Gusts and other
sounds are clips from ESC-50, played about as loud as a car. The baseline is the level peaks.

"Shipped" is the detector as it is installed. It was trained on every Tampere recordist, on all of
`ambience/`, and on eight kinds of other sound, of which only the rain clips are used here. "Held
out" is the detector trained again without the three recordists of these scenes, without the waves,
and without the second recording of each other kind of ambience. There are only 70 passes, so all
of them helped to choose settings, as did the ambience and the other sounds. The geophone's
settings were chosen on the nine files that they are measured on.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from edge_node.classification.gate_model import GATE_FILE, load_gate
from edge_node.detection.events import Block, Samples
from edge_node.detection.listener import passes_in
from edge_node.detection.spectra import RATE_HZ, resample
from passby.simulator import Simulation
from passby.simulator.mixing import CAR_PEAK_DB, amplitude, frequencies_hz, noise
from roadside.site.sensors import Sensor
from testkit.harness import DATA, ROOT, Figure
from testkit.heard_votes import passes_in_recordings
from testkit.level_peaks import level_peaks
from testkit.real_clips import clip_at, listed, loudest, tapered
from testkit.scenes import TEST, arrival_scene, node_scene
from testkit.scoring import score

CAR = amplitude(CAR_PEAK_DB)
SEEDS = range(100, 106)
GUSTS_AN_HOUR = 120

Counter = Callable[[Samples], list[float]]


def measure() -> Iterator[Figure]:
    ambience = {row["path"]: row["sound"] for row in listed("ambience")}
    unseen = [path for path, sound in ambience.items() if "-2." in path or sound == "waves"]
    held_out = _trained_without([*TEST, *unseen])
    counters = (
        _passes_s,
        partial(_passes_s, networks=held_out),
        partial(level_peaks, rate_hz=RATE_HZ),
    )

    def row(what: str, target: str, result: Callable[[Counter], str]) -> Figure:
        shipped, without, peaks = map(result, counters)
        return Figure(what, "assembled", f"shipped {shipped}; held out {without}", target, peaks)

    others = [each for each in listed("not_vehicles") if each["may_ship_model"] == "no"]
    others = [each for each in others if int(each["group"]) % 2]
    winds, rains = (
        [clip_at(each["path"]) for each in listed("not_vehicles") if each["sound"] == kind]
        for kind in ("wind", "rain")
    )
    busy = [arrival_scene(seed, recorded=True) for seed in SEEDS]
    tidy, tidy_test = [node_scene(s) for s in SEEDS], [node_scene(s, TEST) for s in SEEDS]
    for what, target, scenes, weather in (
        ("Real arrivals", "0.87", busy, None),
        ("Real arrivals, with gusts of wind", "0.87", busy, partial(_gusts, winds)),
        ("Real arrivals, in rain 10 dB under the cars", "", busy, partial(_rain, rains)),
        ("Tidy scenes of all recordists", "0.97", tidy, None),
        ("Tidy scenes of the three recordists", "0.97", tidy_test, None),
    ):
        sounds = [_sound(scene, weather) for scene in scenes]
        yield row(f"{what}: count F1, count error", target, partial(_scores, scenes, sounds))

    sounds = [_over_noise(clip_at(each["path"]), seed) for seed, each in enumerate(others)]
    for how, streams in (("each alone", sounds), ("in turn", [np.concatenate(sounds)])):
        what = f"Votes for 100 other sounds, {how}: {len(others)} clips of nine new kinds"
        yield row(what, "5 at most", partial(_votes, streams, 100 / len(others)))
    for what, paths in (
        ("wind, rain and thunder", [path for path in unseen if ambience[path] != "waves"]),
        ("waves", [path for path in unseen if ambience[path] == "waves"]),
    ):
        streams = [clip_at(path) for path in paths]
        hours = sum(map(len, streams)) / RATE_HZ / 3600
        what = f"Votes an hour in {60 * hours:.0f} minutes of {what}"
        yield row(what, "15 at most", partial(_votes, streams, 1 / hours))
    length = 1800 * RATE_HZ
    for kind in ("wind", "rain", "silence"):
        rows = [each for each in listed("not_vehicles") if each["sound"] == kind]
        clips = [clip_at(each["path"]) for each in rows if int(each["group"]) % 2]
        sound = _pink(length, 0) + (CAR * _looped(clips, length) if clips else 0)
        what = f"Votes an hour in {kind}" + " as loud as a car" * bool(clips)
        yield row(what, "", partial(_votes, [sound], 2))
    yield from _geophone()


def _trained_without(groups: Sequence[str]) -> Path:
    """Training takes minutes, so the result is kept for as long as the shipped networks are."""
    folder = ROOT / ".benchmark_cache" / load_gate().network.name
    if not (folder / GATE_FILE).exists():
        from benchmarks.pass_network.build import build

        folder.mkdir(parents=True, exist_ok=True)
        build(folder, groups)
    return folder


def _passes_s(sound: Samples, networks: Path | None = None) -> list[float]:
    block = Block("microphone", np.float32(sound), RATE_HZ, 0.0)
    return [each.time_s for each in passes_in([block], ["microphone"], load_gate(folder=networks))]


def _scores(scenes: Sequence[Simulation], sounds: Sequence[Samples], counter: Counter) -> str:
    scores = [score(one.truth, counter(sound)) for one, sound in zip(scenes, sounds, strict=True)]
    true, found = (sum(len(getattr(each, side)) for each in scores) for side in ("truth", "found"))
    return f"{np.mean([each.f1 for each in scores]):.3f}, {found / true - 1:+.0%}"


def _votes(streams: Sequence[Samples], scale: float, counter: Counter) -> str:
    return f"{scale * sum(len(counter(stream)) for stream in streams):.1f}"


def _geophone() -> Iterator[Figure]:
    logged = defaultdict(list)
    with (DATA / "geophone" / "continuous.csv").open() as file:
        for row in csv.DictReader(file):
            logged[DATA / "geophone" / row["geophone"]].append(float(row["closest_s"]))
    scores = [
        score(
            times_s,
            [heard.time_s for heard in passes_in_recordings({"geophone": Sensor(file=path)})],
            3,
        )
        for path, times_s in logged.items()
    ]
    found = (
        f"{sum(len(each.pairs) for each in scores)} of {sum(len(each.truth) for each in scores)}"
    )
    yield Figure("Geophone alone: logged passes found within 3 s", "real", found, "95%")
    votes = np.mean([len(each.found) for each in scores])
    yield Figure("Geophone alone: votes in five minutes", "real", f"{votes:.1f}", "6.5 at most")


def _sound(scene: Simulation, weather: Callable[[int, int], Samples] | None) -> Samples:
    [block] = scene.blocks("n1", scene.duration_s)
    sound = resample(block.samples, block.rate_hz)
    return sound + weather(len(sound), scene.seed) if weather else sound


def _gusts(clips: Sequence[Samples], length: int, seed: int) -> Samples:
    random, sound = np.random.default_rng(seed), np.zeros(length, np.float32)
    for start in random.integers(length, size=GUSTS_AN_HOUR * length // RATE_HZ // 3600):
        gust = tapered(clips[random.integers(len(clips))], 1.0)[: length - start]
        sound[start : start + len(gust)] += gust * CAR * amplitude(random.uniform(-8, 0))
    return sound


def _rain(clips: Sequence[Samples], length: int, seed: int) -> Samples:
    """A clip forwards and backwards, so that its joins make no step."""
    clip = clips[seed % len(clips)]
    gain = CAR * amplitude(-10) / loudest(clip)[1]
    return gain * np.resize(np.concatenate([clip, clip[::-1]]), length)


def _looped(clips: Sequence[Samples], length: int) -> Samples:
    """Each clip forwards and backwards for about a minute, so that its joins make no step."""
    minutes = [np.tile(np.concatenate([clip, clip[::-1]]), 6) / loudest(clip)[1] for clip in clips]
    return np.resize(np.concatenate(minutes), length)


def _pink(length: int, seed: int) -> Samples:
    hertz = np.maximum(frequencies_hz(length, RATE_HZ), 20)
    samples = noise(1 / hertz / np.log(2300 / 200), RATE_HZ, np.random.default_rng(seed))
    return samples * CAR * amplitude(-20)


def _over_noise(clip: Samples, seed: int) -> Samples:
    sound = CAR * np.pad(tapered(clip, 0.5), 2 * RATE_HZ + RATE_HZ // 2)
    return sound + np.resize(_pink(10 * RATE_HZ, seed), len(sound))
