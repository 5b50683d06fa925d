"""A pair of microphones

The baseline is passby with the first microphone of the same sound. It gives no direction or speed.

**Real** clips are 10 s of city traffic from Urbansas (Fuentes, Steers et al., 2022), most of them
binaural. Each is heard from a cold start, and again with its channels swapped. A vehicle is found
if a vote lies within 0.5 s of its labelled span. Directions are model-labelled from the makers'
video boxes. Settings were chosen on the validation sites; one of those has both microphones in one
place, so its two vehicles draw no curve. No real clip has a known speed.

**Simulated** streets have the real arrival times and sizes of Grilstad's test days, in both
directions. Unless a row says otherwise there are 450 vehicles an hour at 35 to 70 km/h, the
spacing is 0.3 m, and the lanes are 6 and 9.5 m away. Each axle and engine is a source, a facade
3 m behind the pair reflects 60% of the amplitude, drivers wander by 0.25 m, and each microphone
has its own wind. A match needs the right direction, and a time within 1 s (under 25 km/h, 2 s).
The first three rows rest on an hour, and each other on ten minutes, so its V85 is uncertain by
about 3%.
The networks were trained on [other simulated streets](../../models/curves.md), not on these.

**Other sounds** are the 378 clips of `not_vehicles`, each from a random fixed place, with a
reflection from another, and noise 30 dB down at each microphone. The threshold of a clear curve was
raised after a run on these same clips from other places, so this figure is not independent.
"""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import passby
from edge_node.detection.pair.correlogram import SOUND_SPEED_M_S
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.reading import read_clip
from passby.simulator import SimulatedNode, SimulatedPair
from passby.simulator.pair import from_fixed_place
from testkit import stereo_clips
from testkit.harness import DATA, Figure
from testkit.scenes import arrival_scene
from testkit.scoring import Score, score

USUAL = SimulatedPair(0.3)
VARIATIONS: dict[str, dict[str, Any]] = {
    "10 to 20 km/h": {"speeds_kmh": (10, 20)},
    "20 to 35 km/h": {"speeds_kmh": (20, 35)},
    "70 to 100 km/h": {"speeds_kmh": (70, 100)},
    "100 to 130 km/h": {"speeds_kmh": (100, 130)},
    "450 an hour each way": {"flow": 900},
    "675 an hour each way": {"flow": 1350},
    "900 an hour each way": {"flow": 1800},
    "900 an hour each way, at 10 to 20 km/h": {"flow": 1800, "speeds_kmh": (10, 20)},
    "Spacing 0.1 m": {"pair": SimulatedPair(0.1)},
    "Spacing 0.2 m": {"pair": SimulatedPair(0.2)},
    "Spacing 0.5 m": {"pair": SimulatedPair(0.5)},
    "Spacing 1 m": {"pair": SimulatedPair(1.0)},
    "Lanes at 3 and 6.5 m": {"verge_m": 4.75},
    "Lanes at 12 and 15.5 m": {"verge_m": 13.75},
    "No facade": {"pair": replace(USUAL, reflection=0)},
    "Facade 1 m behind, reflecting 90%": {"pair": replace(USUAL, facade_m=1, reflection=0.9)},
    "Wind 25 dB louder": {"pair": replace(USUAL, wind_db=25)},
    "Pair turned by 15 degrees": {"pair": replace(USUAL, turned_deg=15)},
}


def measure() -> Iterator[Figure]:
    yield from _real()
    yield _fixed_sounds()
    paired, alone = _street(minutes=60)
    yield Figure(
        "F1, with the direction right",
        "simulated",
        f"{paired.f1:.3f} ({len(paired.truth)} vehicles)",
        "0.97",
        f"{alone.f1:.3f}, with no direction",
    )
    yield Figure(
        "Mean speed error",
        "simulated",
        f"{paired.speed_error_kmh:.1f} km/h; {_with_speed(paired):.0%} have a speed",
        "4 km/h",
    )
    yield Figure("V85 error", "simulated", f"{_v85_error_kmh(paired):+.1f} km/h", "2 km/h")
    for name, settings in VARIATIONS.items():
        paired, alone = _street(minutes=10, **settings)
        speeds = f"speed {paired.speed_error_kmh:.1f} km/h ({_with_speed(paired):.0%} have one)"
        measured = f"F1 {paired.f1:.3f}; {speeds}; V85 {_v85_error_kmh(paired):+.1f}"
        yield Figure(name, "simulated", measured, "", f"F1 {alone.f1:.3f}")


def _real() -> Iterator[Figure]:
    def share(counts: Counter[str], part: str, whole: str) -> str:
        return f"{counts[part] / max(1, counts[whole]):.0%} ({counts[part]} of {counts[whole]})"

    for split in ("test", "validation"):
        paired, alone = (
            stereo_clips.score_clips(
                split,
                lambda sound, rate_hz, pair_m=pair_m: passby.detect(
                    sound, rate_hz=rate_hz, pair_m=pair_m
                ),
            )  # type: ignore[misc]
            for pair_m in (stereo_clips.SPACING_M, None)
        )
        for what, part, whole, target in (
            ("Vehicles found", "found", "vehicles", "80%"),
            ("Of those, direction right", "right", "found", "95%"),
            ("Stray votes, in fully labelled clips", "stray", "votes", "10%"),
        ):
            baseline = "" if part == "right" else share(alone, part, whole)
            yield Figure(
                f"{what}, {split} sites", "real", share(paired, part, whole), target, baseline
            )


def _fixed_sounds() -> Figure:
    random = np.random.default_rng(171)
    with (DATA / "not_vehicles" / "clips.csv").open(newline="") as file:
        paths = [DATA / "not_vehicles" / row["path"] for row in csv.DictReader(file)]
    paired = alone = 0
    for path in paths:
        clip = np.pad(read_clip(path), 2 * RATE_HZ)
        delays_s = random.uniform(-1, 1, 2) * USUAL.spacing_m / SOUND_SPEED_M_S
        direct, echo = (from_fixed_place(clip, delay_s, RATE_HZ) for delay_s in delays_s)
        sound = direct + USUAL.reflection * np.roll(echo, random.integers(30, 120), axis=0)
        sound += random.normal(0, clip.std() / 30, sound.shape)
        paired += bool(passby.detect(sound, rate_hz=RATE_HZ, pair_m=USUAL.spacing_m))
        alone += bool(passby.detect(sound[:, 0], rate_hz=RATE_HZ))
    return Figure(
        "Other sounds that get a vote",
        "assembled",
        f"{paired} of {len(paths)}",
        "under 1%",
        str(alone),
    )


def _street(
    minutes: float,
    pair: SimulatedPair = USUAL,
    verge_m: float = 7.75,
    flow: float = 450,
    speeds_kmh: tuple[float, float] = (35, 70),
) -> tuple[Score, Score]:
    node = SimulatedNode("n1", 0.0, verge_m=verge_m)
    scene = arrival_scene(17, flow=flow, minutes=minutes, speeds_kmh=speeds_kmh, posts=(node,))
    scene.voice.channels = ("microphone",)
    [block] = replace(scene, pair=pair).blocks("n1", scene.duration_s)
    sound, rate_hz = np.array(block.tracks), block.rate_hz
    forward_m, backward_m = pair.lanes_m(node)
    paired = passby.detect(
        sound, rate_hz=rate_hz, pair_m=pair.spacing_m, lanes_m=(forward_m, backward_m)
    )
    alone = passby.detect(block.samples, rate_hz=rate_hz)
    within_s = 2.0 if speeds_kmh[1] < 25 else 1.0
    return score(scene.truth, paired, within_s, direction=True), score(scene.truth, alone, within_s)


def _with_speed(result: Score) -> float:
    return float(np.mean([bool(found.speed_kmh) for found in result.found]))


def _v85_error_kmh(result: Score) -> float:
    """Of all votes that have a speed, against all vehicles."""
    true, found = (
        [one.speed_kmh for one in side if one.speed_kmh] for side in (result.truth, result.found)
    )
    return float(np.percentile(found, 85) - np.percentile(true, 85))
