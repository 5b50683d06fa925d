"""Reading tables

Whole processes that read a made-up list of vehicles into times, labels and speeds.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from testkit.harness import Figure, cost_of

_PASSBY = """
import pathlib, sys
from roadside.tables.reading import read_table
table = read_table(pathlib.Path(sys.argv[1]), ["time", "label"])
table.times("time"), table.categories("label"), table.numbers("speed_kmh")
"""
_ARROW = "import pyarrow.csv, sys; pyarrow.csv.read_csv(sys.argv[1])"


def measure() -> Iterator[Figure]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "vehicles.csv"
        for rows in (100, 5_000_000):
            times_ms = np.sort(random.integers(1_700_000_000_000, 1_731_536_000_000, rows))
            columns = {
                "time": pa.array(times_ms, pa.timestamp("ms", "UTC")),
                "label": pa.array(["car", "bus", "truck"]).take(random.integers(0, 3, rows)),
                "speed_kmh": random.normal(50, 9, rows).round(1),
            }
            pyarrow.csv.write_csv(pa.table(columns), path)
            ours, theirs = (cost_of(sys.executable, "-c", code, path) for code in (_PASSBY, _ARROW))
            yield Figure(
                f"{rows:,} rows",
                "simulated",
                f"{ours.cpu_s:.2f} s CPU, {ours.peak_mb:.0f} MB",
                baseline=f"Arrow alone, unchecked: {theirs.cpu_s:.2f} s, {theirs.peak_mb:.0f} MB",
            )
