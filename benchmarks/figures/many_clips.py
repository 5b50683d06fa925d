"""Training on 30 to 100,000 clips

`passby train` with no flags, whole process, on a list of 3 s simulated clips of four classes. Past
1,000 rows the list repeats its files, so this measures cost and not accuracy.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from edge_node.detection.spectra import RATE_HZ
from passby.simulator.clips import simulated_clip
from passby.simulator.fleet import FLEET
from roadside.tables.writing import write_table
from testkit.harness import PASSBY, Figure, cost_of

FILES = 1000


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder, kinds = Path(name), list(FLEET)
        rows = [(f"{seed}.wav", kinds[seed % len(kinds)]) for seed in range(FILES)]
        for seed, (file, kind) in enumerate(rows):
            soundfile.write(folder / file, simulated_clip(kind, seed)["microphone"], RATE_HZ)
        for count in (30, FILES, 100_000):
            write_table(folder / "list.csv", ("path", "label"), (rows * 100)[:count])
            cost = cost_of(*PASSBY, "train", folder / "list.csv", "--out", folder / "model.onnx")
            measured = f"{cost.cpu_s:.0f} s CPU, {cost.peak_mb:.0f} MB"
            yield Figure(f"{count:,} clips", "simulated", measured)
