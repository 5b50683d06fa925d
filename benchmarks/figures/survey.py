"""One-board survey

`passby survey` on two recordings of 15 minutes that start 45 minutes apart, for three pairs of
seeds. They are assembled from Tampere car passes, at 400 vehicles an hour and at least 3 s apart.
The shipped models were trained on these clips. On the real road above, the count is much lower.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from testkit.harness import PASSBY, Figure, cost_of
from testkit.live_node import RATE_HZ, sound_of
from testkit.scenes import TEST, node_scene

STARTS = ("--start", "2027-03-01T07:00Z", "--start", "2027-03-01T07:45Z")


def measure() -> Iterator[Figure]:
    counts, gaps, costs = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "first.wav"), Path(folder, "second.wav")]
        for seeds in (31, 32), (33, 34), (35, 36):
            scenes = [node_scene(seed, TEST, minutes=15) for seed in seeds]
            for path, scene in zip(paths, scenes, strict=True):
                soundfile.write(path, sound_of(scene), RATE_HZ)
            costs.append(cost_of(*PASSBY, "survey", *paths, *STARTS, "--json"))
            bins = json.loads(costs[-1].output)["bins"]
            counted = sum(row["count"] or 0 for row in bins)
            counts.append((counted, sum(len(scene.truth) for scene in scenes)))
            gaps.append(sum(row["count"] is None and row["coverage"] == 0 for row in bins[1:3]))
    worst = max((counted / true - 1 for counted, true in counts), key=abs)
    each = ", ".join(f"{counted} of {true}" for counted, true in counts)
    yield Figure("Count error, worst", "assembled", f"{worst:+.1%} ({each})", "3%")
    yield Figure("Bins of the gap shown as not observed", "assembled", f"{sum(gaps)} of 6", "all")
    cost = min(costs, key=lambda cost: cost.cpu_s)
    yield Figure("CPU and memory", "assembled", f"{cost.cpu_s:.1f} s, {cost.peak_mb:.0f} MB")
