"""Queues

A minute is flagged if the node could not count in at least half of it. The limits of the rule were
chosen on other seeds, on the engines of other recordists, and on the same ambience and other sounds
as here, so those two rows test no new sound. Of the other sounds, a helicopter is flagged: it gets
votes, so its time is masked. No recording of a real queue was available.

**Simulated** queues crawl at 6 to 14 km/h, with five minutes of free flow at 900 vehicles an hour
before and after, but slow vehicles keep a queue going for up to five minutes more. A bin of five
minutes is wrong if it is at least 95% observed and its estimate is over 20% from the truth, or if
it was queued for half of its time and has a mean speed over 30 km/h. **Assembled** queues are lines
of real idling buses from Tampere that stop and go, heard from a cold start. An **idling engine** is
one of those buses in a loop, 5 or 12 dB under the passes of a simulated road, for the last five of
ten minutes. **City streets** are the 10 s Urbansas clips of the pair's test sites, joined in random
order. In a **silent** queue, slow vehicles are 20 dB quieter than the simulator makes them.
The hour that is interrupted in Moers is real: the flow falls from 550 to 50 an hour within minutes,
and returns as fast. The rule for that was chosen on both lists. [The estimate's
scenes](#the-estimate-of-hidden-vehicles) show free flow.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

import passby
from central_hub.counts.bin_table import WHOLE, BinTable, streams_of
from central_hub.counts.coverage import Intervals, merge_intervals, seconds_within, without
from central_hub.counts.interruptions import Uncounted
from central_hub.counts.traffic import ObservedTraffic
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, resample
from passby.simulator import SimulatedNode, SimulatedPair, Simulation, Traffic, read_arrivals
from roadside.arrays import Flags
from testkit.harness import DATA, Figure
from testkit.heard_traffic import HeardRoad
from testkit.queue_scenes import (
    WithoutEngines,
    assembled_queue,
    idling_beside_road,
    joined,
    other_sound,
)
from testkit.real_arrivals import ARRIVAL_FILES
from testkit.real_clips import clip_at, listed
from testkit.stereo_clips import SPACING_M, city_street

_FREE_S, _BIN_S = 300, 300
_ONE = (SimulatedNode("n1", 0.0),)
_CARS = (("car", 1.0),)


def measure() -> Iterator[Figure]:
    roads = sorted((DATA / "road").glob("*.ogg"))
    minutes = [_minutes(_uncounted(path).all, soundfile.info(path).duration) for path in roads]
    yield _share("A real road with no queue", "real", minutes, "under 1%")
    ambience = [joined([clip_at(row["path"])], 300) for row in listed("ambience")]
    yield _share("Ambience, looped", "real", list(map(_heard, ambience)), "under 1%")
    block = next(Simulation(300, 31, Traffic(60), _ONE).blocks("n1", 300))
    quiet = resample(block.samples, block.rate_hz)
    mixed = [quiet + sound * (quiet.std() / sound.std()) for sound in ambience]
    yield _share("A quiet road in that ambience", "assembled", list(map(_heard, mixed)), "under 1%")
    names = sorted({row["sound"] for row in listed("not_vehicles")})
    others = [_heard(other_sound(name, 180)) for name in names]
    yield _share(f"{len(names)} kinds of other sound", "assembled", others, "under 1%")
    for speed_kmh in 0, 3, 8:
        minutes = [_heard(assembled_queue(seed, 300, speed_kmh)) for seed in range(100, 120)]
        yield _share(f"Real engines at {speed_kmh} km/h", "assembled", minutes, "90%")
    minutes = [_heard(assembled_queue(seed, 300, 0)) for seed in range(30, 34)]
    yield _share(
        "Real engines at 0 km/h, in four scenes that helped to choose the rule",
        "assembled",
        minutes,
        "90%",
    )
    yield from map(_idling, (60, 300, 900))
    streets = [city_street("test", seed, 300) for seed in range(4)]
    yield _city("One microphone", [street[:, 0] for street in streets])
    yield _city("A pair", streets, pair_m=SPACING_M)
    for name, file in ARRIVAL_FILES.items():
        yield _real_flow(name.title(), DATA / file)

    layouts = {"One board": {"posts": _ONE}, "A pair": {"posts": _ONE, "pair": SimulatedPair(0.3)}}
    for name, layout in (layouts | {"Eight nodes": {}}).items():
        for length in 5, 15, 60:
            yield _simulated(f"{name}, a queue of {length} minutes", length, Traffic(900), layout)
    for name, traffic in (
        ("cars only", Traffic(900, mix=_CARS)),
        ("450 an hour flowing the other way", Traffic(900, 450)),
    ):
        yield _simulated(f"One board, 15 minutes, {name}", 15, traffic, layouts["One board"])
    for name, length in product(("One board", "Eight nodes"), (5, 15)):
        layout = layouts.get(name, {}) | {"voice": WithoutEngines()}
        yield _simulated(
            f"{name}, a silent queue of {length} minutes", length, Traffic(900), layout
        )


def _idling(flow: int) -> Figure:
    queue, masked = [], []
    for seed, under_db in product(range(50, 54), (5, 12)):
        found = _uncounted(idling_beside_road(seed, flow, under_db), rate_hz=RATE_HZ)
        queue += [*_minutes(found.queues, 600)[5:]]
        masked += [*_minutes(without(found.all, found.queues), 600)[5:]]
    what = f"An idling engine beside {flow} an hour: minutes taken for a queue, and only masked"
    return Figure(what, "assembled", f"{sum(queue)} and {sum(masked)} of {len(queue)}", "no queue")


def _city(layout: str, streets: list[Samples], **options: float) -> Figure:
    found = [_uncounted(street, rate_hz=RATE_HZ, **options) for street in streets]
    queue, either = (np.ravel([_minutes(one[part], 300) for one in found]) for part in (0, 1))
    what = f"{layout} on city streets: minutes taken for a queue, and only masked"
    measured = f"{queue.sum()} and {(either & ~queue).sum()} of {len(queue)}"
    return Figure(what, "assembled", measured, "no queue")


def _real_flow(name: str, path: Path) -> Figure:
    rows = [(one.offset_s, "car", one.direction, None, False) for one in read_arrivals(path)]
    times_s = np.sort([row[0] for row in rows])
    runs_s = np.split(times_s, np.flatnonzero(np.diff(times_s) > 2 * 3600) + 1)
    listened = [run_s[[0, -1]] for run_s in runs_s]
    stops = ObservedTraffic.of(rows, listened).as_counted(Uncounted.of(())).interruptions
    what = f"{np.diff(listened).sum() / 3600:.0f} hours of arrivals in {name}: minutes interrupted"
    return Figure(what, "real", " + ".join(f"{s / 60:.0f}" for [s] in np.diff(stops)) or "0")


def _minutes(queues: Intervals, seconds: float) -> Flags:
    return seconds_within(queues, np.arange(0, seconds + 1, 60)) >= 30


def _uncounted(recording: Path | Samples, **options: float) -> Uncounted:
    return Uncounted.of(passby.detect(recording, **options).spells)


def _heard(sound: Samples) -> Flags:
    return _minutes(_uncounted(sound, rate_hz=RATE_HZ).all, len(sound) / RATE_HZ)


def _share(what: str, data: str, minutes: list[Flags], target: str) -> Figure:
    flags = np.concatenate(minutes)
    return Figure(f"{what}: minutes flagged", data, f"{flags.sum()} of {len(flags)}", target)


def _simulated(what: str, minutes: int, traffic: Traffic, layout: dict) -> Figure:
    seconds = 60 * minutes + 2 * _FREE_S
    traffic = replace(traffic, queue_s=(_FREE_S, seconds - _FREE_S))
    scene = Simulation(seconds, 30 + minutes, traffic, **layout)
    heard = HeardRoad.of(scene).traffic()
    slow_s = [trip.offset_s for trip in scene.truth if trip.speed_kmh < 20]
    queue = merge_intervals([(min(slow_s), max(slow_s))])
    is_silent = isinstance(scene.voice, WithoutEngines)
    found = merge_intervals([*heard.queues, *heard.interruptions]) if is_silent else heard.queues
    flagged = _minutes(found, seconds)[_minutes(queue, seconds)]
    edges_s = np.arange(0, seconds + 1, _BIN_S)
    table = BinTable(heard, streams_of(heard), edges_s)
    truth, _ = np.histogram([trip.offset_s for trip in scene.truth], edges_s)
    wrong = (table.coverage >= WHOLE) & (abs(table.estimates.count - truth) > 0.2 * truth)
    wrong |= (seconds_within(queue, edges_s) >= _BIN_S / 2) & (table.road.mean_speed_kmh > 30)
    measured = f"{flagged.sum()} of {len(flagged)}, {wrong.sum()} of {len(wrong)}"
    return Figure(f"{what}: minutes flagged, bins wrong", "simulated", measured, "90%, none")
