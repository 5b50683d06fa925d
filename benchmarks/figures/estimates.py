"""The estimate of hidden vehicles

The baseline is the count as heard. The **real** rows are `passby survey` with no options, on the
road of the first section. Its three hours were looked at when the estimate's form was chosen, but
no constant was fitted to them.

Each other scene is a quarter of an hour, on seeds that nothing was fitted to. The width of the
range was set on other seeds of the same days and recordists. Most have Grilstad's real headways, at
150 to 1,400 vehicles an hour, in one direction or two, at 20 to 35, 35 to 70 or 70 to 100 km/h. The
rest have the simulator's own drivers, who keep 2 s apart. Half of the scenes for one microphone,
and some for sites, are voiced by real Tampere cars. Sites of two and four nodes are the middle
nodes of the eight. Time that is taken for a queue is left out of the truth, as it is of the count.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np

from central_hub.counts.bin_table import BinTable, streams_of
from central_hub.counts.coverage import are_within
from central_hub.counts.traffic import ObservedTraffic
from passby.simulator import Simulation
from testkit.estimate_scenes import Kind, estimate_scenes, slow_pair_scenes
from testkit.harness import DATA, PASSBY, Figure, cost_of
from testkit.heard_traffic import HeardRoad


class _Outcome(NamedTuple):
    holds: bool
    width: float
    error: float
    heard_error: float
    queue_share: float


def measure() -> Iterator[Figure]:
    for path in sorted((DATA / "road").glob("*.ogg")):
        truth = len(path.with_suffix(".csv").read_text().splitlines()) - 1
        report = json.loads(cost_of(*PASSBY, "survey", path, "--json").output)
        count, low, high = (report["estimate"][key] for key in ("count", "low", "high"))
        yield Figure(
            f"Hour {path.stem.removeprefix('hour')}, {truth} vehicles: error, range, its width",
            "real",
            f"{count / truth - 1:+.1%}, {low} to {high}, {(high - low) / truth:.0%}",
            "within 5%, width 20%",
            f"{report['count'] / truth - 1:+.1%}",
        )
    outcomes: dict[str, list[_Outcome]] = defaultdict(list)
    for kind in get_args(Kind):
        for _, scene in estimate_scenes(kind, "test"):
            heard, nodes = HeardRoad.of(scene), scene.site.nodes
            for size in (2, 4, 8) if kind == "site" else (1,):
                middle = nodes[(len(nodes) - size) // 2 :][:size]
                name = f"{size} nodes" if kind == "site" else f"One {kind}"
                outcomes[name].append(_outcome(scene, heard.traffic(middle)))
    slow = [_outcome(scene, HeardRoad.of(scene).traffic()) for scene in slow_pair_scenes()]
    usual = [one for own in outcomes.values() for one in own]
    outcomes |= {"A pair, in a crawl or with slow trucks": slow, "All but those": usual}
    for name, own in outcomes.items():
        mean = _Outcome(*np.mean(own, axis=0))
        yield Figure(
            f"{name}, {len(own)} scenes: ranges that hold the truth, mean width, mean error",
            "simulated",
            f"{mean.holds:.0%}, {mean.width:.0%}, {mean.error:.1%}",
            "85 to 95% hold" if own is usual else "",
            f"error {mean.heard_error:.1%}",
        )
    what = "Time in these scenes that is taken for a queue"
    yield Figure(what, "simulated", f"{mean.queue_share:.2%}", "under 1%")


def _outcome(scene: Simulation, traffic: ObservedTraffic) -> _Outcome:
    [row] = BinTable(traffic, streams_of(traffic), np.array([0, int(scene.duration_s)])).rows()
    truth = are_within(traffic.observed, np.array([trip.offset_s for trip in scene.truth])).sum()
    count, low, high = row["estimate"].values()
    errors = (abs(value / truth - 1) for value in (count, row["count"]))
    return _Outcome(low <= truth <= high, (high - low) / truth, *errors, row["queue_share"])
