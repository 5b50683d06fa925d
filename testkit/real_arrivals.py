"""Real arrivals at a wanted flow, from a lidar at Grilstad and a radar in Moers.

A scene is made of real stretches of ten minutes that have about the wanted flow. Where none is
busy enough, several are laid over each other. No gap is drawn at random.
"""

import math
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from passby.simulator import Arrival, read_arrivals
from testkit.harness import DATA

Source = Literal["grilstad", "moers"]
Split = Literal["validation", "test"]

ARRIVAL_FILES = {"grilstad": "grilstad/arrivals.csv", "moers": "flow/moers_vehicles.txt"}
# Hours from a file's first vehicle. Grilstad's test days are 27 September and 28 October; Moers's
# test begins in the first night.
_TEST_HOURS = {"grilstad": ((100, 200), (850, 900)), "moers": ((18, math.inf),)}
_STRETCH_S, _STEP_S = 600.0, 30.0
_CHOICE = 40  # a stretch is one of so many that are nearest to the wanted flow
_EDGE_S = 10.0  # left empty at each end, so that every node hears every vehicle
# Two stretches can put two vehicles in one place, so the later one waits. At Grilstad, 1% of the
# gaps within a lane are shorter than this.
_LAID_HEADWAY_S = 1.0

Stretch = tuple[Arrival, ...]


def real_arrivals(
    seed: int, source: Source, split: Split, flow: float, duration_s: float, *, two_way: bool = True
) -> tuple[Arrival, ...]:
    """`flow` is vehicles an hour, in both directions together."""
    random = np.random.default_rng([seed, 7])
    stretches = _stretches(source, split, two_way)
    counts = np.array([len(stretch) for stretch in stretches])
    wanted = flow * _STRETCH_S / 3600
    layers = math.ceil(wanted / np.sort(counts)[-_CHOICE // 2])
    laid: list[tuple[int, Arrival]] = []
    for start_s in np.arange(_EDGE_S, duration_s, _STRETCH_S).tolist():
        missing, unused = wanted, np.arange(len(stretches))
        for layer in range(layers):
            misfit = np.abs(counts[unused] - missing / (layers - layer))
            chosen = random.choice(unused[np.argsort(misfit, kind="stable")[:_CHOICE]])
            missing, unused = missing - counts[chosen], unused[unused != chosen]
            # Every second layer is turned round, which evens out the two directions.
            turned = two_way and layer % 2 == 1
            laid += [(layer, _moved(each, start_s, turned=turned)) for each in stretches[chosen]]
    return tuple(each for each in _kept_apart(laid) if each.offset_s < duration_s - _EDGE_S)


def _moved(arrival: Arrival, by_s: float, *, turned: bool = False) -> Arrival:
    forward = (arrival.direction == "forward") != turned
    offset_s = round(arrival.offset_s + by_s, 3)
    return replace(arrival, offset_s=offset_s, direction="forward" if forward else "backward")


def _kept_apart(laid: list[tuple[int, Arrival]]) -> list[Arrival]:
    leaders: dict[str, tuple[int, float]] = {}
    arrivals = []
    for layer, arrival in sorted(laid, key=lambda each: each[1].offset_s):
        leader_layer, leader_s = leaders.get(arrival.direction, (layer, -math.inf))
        wait_s = 0.0
        if layer != leader_layer or arrival.offset_s < leader_s:
            wait_s = max(leader_s + _LAID_HEADWAY_S - arrival.offset_s, 0)
        arrivals.append(_moved(arrival, wait_s))
        leaders[arrival.direction] = layer, arrivals[-1].offset_s
    return sorted(arrivals, key=lambda each: each.offset_s)


@cache
def _stretches(source: Source, split: Split, two_way: bool) -> list[Stretch]:
    """Each is timed from its own start. For a one-way road, each lane is a road of its own."""
    arrivals = [
        arrival
        for arrival in _listed(source)
        if (split == "test")
        == any(first <= arrival.offset_s / 3600 < last for first, last in _TEST_HOURS[source])
    ]
    if two_way:
        return _cut(arrivals)
    forward = [each for each in arrivals if each.direction == "forward"]
    backward = [_moved(each, 0, turned=True) for each in arrivals if each.direction == "backward"]
    return _cut(forward) + _cut(backward)


def _cut(arrivals: list[Arrival]) -> list[Stretch]:
    times_s = np.array([arrival.offset_s for arrival in arrivals])
    stretches = []
    for run_s in np.split(times_s, np.flatnonzero(np.diff(times_s) > _STRETCH_S) + 1):
        for start_s in np.arange(run_s[0], run_s[-1] - _STRETCH_S, _STEP_S).tolist():
            first, last = times_s.searchsorted((start_s, start_s + _STRETCH_S))
            stretches.append(tuple(_moved(each, -start_s) for each in arrivals[first:last]))
    return stretches


@cache
def _listed(source: Source) -> list[Arrival]:
    arrivals = read_arrivals(DATA / ARRIVAL_FILES[source])
    if source == "grilstad":
        return list(arrivals)
    # The radar gives whole seconds, which would make many vehicles pass at the same instant.
    fractions_s = np.random.default_rng(0).random(len(arrivals)).tolist()
    return sorted(map(_moved, arrivals, fractions_s), key=lambda each: each.offset_s)
