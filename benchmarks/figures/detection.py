"""Lone vehicles, other sounds and the geophone

Scenes are real Tampere car passes over pink noise 20 dB below them, at 400 an hour. A match is
within 1 s. **Passes are at least 3 s apart, which makes counting much easier than on the real road
above.** Other sounds are clips from ESC-50, played as loud as a car over the same noise. The
baseline is the detector with no gate.

The shipped gate was trained on every Tampere recordist and on half the kinds of other sound. "Held
out" rows use a gate trained again without the clips under test. All rows use the shipped starter
model, which was also trained on every recordist. There are only 70 passes, so all of them helped to
choose settings, and the new kinds of sound helped to choose the gate. The geophone's settings were
chosen on the nine files that they are measured on.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks.gate.examples import all_examples, clip_at, listed, loudest, tapered
from benchmarks.gate.network import train_gate
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.detection.events import Block, Pass, Samples
from edge_node.detection.listener import Gate, passes_in
from edge_node.detection.spectra import RATE_HZ, resample
from edge_node.recordings.reading import passes_in_recordings
from passby.offline.node_replay import votes_on
from passby.simulator import Simulation
from passby.simulator.mixing import CAR_PEAK_DB, amplitude, frequencies_hz, noise
from roadside.site.sensors import Sensor
from testkit.harness import DATA, Figure
from testkit.scenes import EVERYONE, TEST, node_scene
from testkit.scoring import score

CAR = amplitude(CAR_PEAK_DB)
SEEDS = range(100, 106)


def measure() -> Iterator[Figure]:
    others = listed("not_vehicles")
    unseen = [row for row in others if int(row["group"]) % 2]
    left_out = {*TEST, *(row["group"] for row in unseen)}
    held_out = train_gate([each for each in all_examples() if each.group not in left_out])

    for what, recordists, graph in (
        ("all, trained on", EVERYONE, None),
        ("three, held out", TEST, held_out),
    ):
        scenes = [node_scene(seed, recordists) for seed in SEEDS]
        f1s = [_f1(scene, _sound(scene), load_gate(graph)) for scene in scenes]
        plain = np.mean([_f1(scene, _sound(scene), _open) for scene in scenes])
        measured = f"{np.mean(f1s):.3f} (least {min(f1s):.3f})"
        title = f"Count F1 on six ten-minute scenes; recordists: {what}"
        yield Figure(title, "assembled", measured, "0.97", f"{plain:.3f}")

    new_kinds = [row for row in unseen if row["may_ship_model"] == "no"]
    for what, rows, graph in (
        ("new kinds", new_kinds, None),
        ("all kinds, held out", unseen, held_out),
    ):
        sounds = [_over_noise(clip_at(row["path"]), seed) for seed, row in enumerate(rows)]
        alone = sum(len(_votes_s(sound, load_gate(graph))) for sound in sounds)
        in_turn = len(_votes_s(np.concatenate(sounds), load_gate(graph)))
        plain = sum(len(_passes_s(sound)) for sound in sounds)
        measured = (
            f"{100 * in_turn / len(rows):.1f} in turn, {100 * alone / len(rows):.1f} each alone"
        )
        title = f"Votes for 100 other sounds: {len(rows)} clips of {what}"
        yield Figure(title, "assembled", measured, "5 at most", f"{100 * plain / len(rows):.0f}")

    yield from _weather(unseen, held_out)
    yield from _geophone()


def _weather(rows: list[dict[str, str]], graph: bytes) -> Iterator[Figure]:
    length = 1800 * RATE_HZ
    clips = {
        kind: [clip_at(r["path"]) for r in rows if r["sound"] == kind] for kind in ("wind", "rain")
    }
    loops = {f"{kind} as loud as a car": CAR * _looped(clips[kind], length) for kind in clips}
    for what, sound in (loops | {"silence": np.zeros(length, np.float32)}).items():
        sound = sound + _pink(length, 0)
        votes, plain = len(_votes_s(sound, load_gate(graph))), len(_passes_s(sound))
        yield Figure(
            f"False votes an hour in {what}, held out",
            "assembled",
            f"{2 * votes}",
            "",
            f"{2 * plain}",
        )
    f1s = []
    for seed, shower in enumerate(clips["rain"]):
        scene = node_scene(seed, TEST, minutes=5)
        sound = _sound(scene)
        f1s.append(
            _f1(
                scene,
                sound + CAR * amplitude(-10) * _looped([shower], len(sound)),
                load_gate(graph),
            )
        )
    yield Figure(
        "Count F1 in rain 10 dB under the cars, held out", "assembled", f"{np.mean(f1s):.3f}"
    )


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


def _open(heard: Pass) -> bool:
    return True


def _blocks(sound: Samples) -> Iterable[Block]:
    step = 60 * RATE_HZ
    for at in range(0, len(sound), step):
        yield Block("microphone", sound[at : at + step].astype(np.float32), RATE_HZ, at / RATE_HZ)


def _passes_s(sound: Samples) -> list[float]:
    return [heard.time_s for heard in passes_in(_blocks(sound), ["microphone"], _open)]


def _votes_s(sound: Samples, gate: Gate) -> list[float]:
    votes = votes_on(passes_in(_blocks(sound), ["microphone"], gate), "n1", Model.starter())
    return [vote.time.timestamp() for vote in votes]


def _sound(scene: Simulation) -> Samples:
    [block] = scene.blocks("n1", scene.duration_s)
    return resample(block.samples, block.rate_hz)


def _f1(scene: Simulation, sound: Samples, gate: Gate) -> float:
    return score(scene.truth, _votes_s(sound, gate)).f1


def _pink(length: int, seed: int) -> Samples:
    hertz = np.maximum(frequencies_hz(length, RATE_HZ), 20)
    samples = noise(1 / hertz / np.log(2300 / 200), RATE_HZ, np.random.default_rng(seed))
    return samples * CAR * amplitude(-20)


def _over_noise(clip: Samples, seed: int) -> Samples:
    sound = CAR * np.pad(tapered(clip, 0.5), 2 * RATE_HZ + RATE_HZ // 2)
    return sound + np.resize(_pink(10 * RATE_HZ, seed), len(sound))


def _looped(clips: list[Samples], length: int) -> Samples:
    """Each clip forwards and backwards for about a minute, so that its joins make no step."""
    minutes = [np.tile(np.concatenate([clip, clip[::-1]]), 6) / loudest(clip)[1] for clip in clips]
    return np.resize(np.concatenate(minutes), length)
