"""Reading tables

CPU time and peak memory of whole processes that read a made-up list of vehicles into times,
labels and speeds, once each. The largest is just under the limit of 1 GB. A last row of totals has
fewer cells than the others.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from testkit.harness import PASSBY, Figure, cost_of

_READING = """
import pathlib, sys
from roadside.tables.reading import read_table
table = read_table(pathlib.Path(sys.argv[1]), ["time", "label"])
table.times("time"), table.categories("label"), table.numbers("speed_kmh")
"""
_ARROW = "import pyarrow.csv, sys; pyarrow.csv.read_csv(sys.argv[1])"
_ROWS_AT_LIMIT = 27_000_000


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "vehicles.csv"
        for rows in 100, 5_000_000, _ROWS_AT_LIMIT:
            pyarrow.csv.write_csv(_vehicles(rows), path)
            size = f"{rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB"
            baseline = f"Arrow alone, unchecked: {cost_of(sys.executable, '-c', _ARROW, path)}"
            yield Figure(size, "simulated", _reading(path), baseline=baseline)
        yield Figure(
            f"{size}: the whole of `report`", "simulated", str(cost_of(*PASSBY, "report", path))
        )
        with path.open("a") as file:
            file.write(f"Total,{rows}\n")
        yield Figure(f"{size}, and a row of totals", "simulated", _reading(path))
        vehicles = _vehicles(5_000_000)
        times = pc.strftime(vehicles["time"], "%d.%m.%Y %H:%M:%S")
        pyarrow.csv.write_csv(vehicles.set_column(0, "time", times), path)
        yield Figure("5,000,000 rows, dated like 31.01.2024", "simulated", _reading(path))


def _vehicles(rows: int) -> pa.Table:
    """They pass in three years."""
    random = np.random.default_rng(0)
    times_ms = np.sort(random.integers(1_700_000_000_000, 1_794_608_000_000, rows))
    columns = {
        "time": pa.array(times_ms, pa.timestamp("ms", "UTC")),
        "label": pa.array(["car", "bus", "truck"]).take(random.integers(0, 3, rows)),
        "speed_kmh": random.normal(50, 9, rows).clip(5).round(1),
    }
    return pa.table(columns)


def _reading(path: Path) -> str:
    return str(cost_of(sys.executable, "-c", _READING, path))
