"""Reports and backups

The Moers radar's vehicles are converted to a vehicle CSV, with lengths from 8 m as trucks, and
`passby report --json` is compared with a calculation in pandas that shares no code with it.
The year is made up: eight nodes, rush hours, one outage, and no votes in the store.
Times are of the whole command, as CPU seconds; pandas reads the CSV with its pyarrow engine.
Pandas is on PYTHONPATH for the baseline alone: where it is installed, pyarrow imports it, which
adds a third of a second to a report from a CSV.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from central_hub.counts.fiware import observations
from central_hub.store.database import store_path
from roadside.messages.bin import Bin
from roadside.site import load_site
from roadside.tables.writing import write_table
from testkit.fiware_schema import faults_of
from testkit.harness import DATA, PASSBY, ROOT, Cost, Figure, cost_of
from testkit.made_votes import site_at
from testkit.year_store import write_vehicle_csv, year_store

ZONE = "Europe/Berlin"
_WITH_PANDAS = "env", f"PYTHONPATH={sys.prefix}/baseline", sys.executable
_PANDAS = *_WITH_PANDAS, ROOT / "benchmarks" / "baselines" / "pandas_report.py"
_REPORT = *PASSBY, "report", "--time-zone", ZONE
_FIGURES = "count", "mean_speed_kmh", "p85_speed_kmh", "free_flowing", "mean_headway_s"


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _moers(Path(folder, "moers.csv"))
        yield _worked_example(Path(folder, "example.csv"))
        yield from _year(Path(folder))


def _moers(path: Path) -> Iterator[Figure]:
    rows = []
    for line in (DATA / "flow" / "moers_vehicles.txt").read_text().splitlines():
        time, _, speed_kmh, length_m, way = line.strip().split(";")
        local = datetime.strptime(time, "%d.%m.%y %H:%M:%S").isoformat()  # noqa: DTZ007
        label = "truck" if int(length_m) >= 8 else "car"
        rows.append((local, label, int(speed_kmh), "forward" if int(way) else "backward"))
    write_table(path, ["time", "label", "speed_kmh", "direction"], rows)
    ours, theirs = cost_of(*_REPORT, path, "--json"), cost_of(*_PANDAS, path, ZONE)
    report, expected = json.loads(ours.output), json.loads(theirs.output)
    yield Figure(
        "Moers: figures of bins equal to pandas'", "real", _agreement(report, expected), "all"
    )
    summary = "{count:,}; {peak_hour_factor:.3f}; {average_daily_traffic:,.0f}; {p85_speed_kmh:.1f}"
    yield Figure(
        "Moers: vehicles; peak hour factor; daily traffic; 85th percentile km/h",
        "real",
        summary.format(**report),
        "as pandas",
        summary.format(**expected),
    )
    yield Figure("Moers: report as JSON", "real", _cost(ours), baseline=f"pandas {_cost(theirs)}")
    site = site_at(coordinates={"latitude": 51.45, "longitude": 6.63})
    entities = [each for row in report["bins"] for each in observations(site, Bin(**row), None)]
    valid = sum(not faults_of(json.loads(entity.model_dump_json())) for entity in entities)
    what = "Moers: FIWARE entities that fit the schema, its key names and dates"
    yield Figure(what, "real", f"{valid} of {len(entities)}", "all")


def _agreement(report: dict[str, Any], expected: dict[str, Any]) -> str:
    """To passby's one decimal. Pandas has no row for a bin with no vehicle."""
    bins = {row["start"]: row for row in report["bins"]}
    pairs = []
    for row in expected["bins"] + expected["directions"]:
        flow = bins[row["start"]]
        flow = flow["directions"][row["direction"]] if "direction" in row else flow
        pairs += [(flow[name], row[name]) for name in _FIGURES]
        pairs += [(flow["classes"].get(label, 0), row[label]) for label in report["classes"]]
    equal = sum(a == b if None in (a, b) else abs(a - b) < 0.0501 for a, b in pairs)
    return f"{equal:,} of {len(pairs):,}"


def _worked_example(path: Path) -> Figure:
    rows = [
        [f"2026-06-01T08:{15 * quarter + 15 * number // count:02}:00Z"]
        for quarter, count in enumerate([210, 260, 240, 190])
        for number in range(count)
    ]
    write_table(path, ["time"], rows)
    factor = json.loads(cost_of(*_REPORT, path, "--json").output)["peak_hour_factor"]
    return Figure("Peak hour factor of 210, 260, 240, 190", "simulated", str(factor), "0.865")


def _year(folder: Path) -> Iterator[Figure]:
    site_file, csv_file = folder / "site.toml", folder / "year.csv"
    nodes = (f'[[nodes]]\nid = "n{at}"\nposition_m = {15 * at}\n' for at in range(8))
    site_file.write_text(f'id = "year"\ntime_zone = "{ZONE}"\n{"".join(nodes)}')
    site = load_site(site_file)
    write_vehicle_csv(csv_file, year_store(site))
    for name, source, data, target in (
        ("the store", site_file, store_path(site), "under 5 s"),
        ("a CSV", csv_file, csv_file, ""),
    ):
        ours, theirs = cost_of(*_REPORT, source, "--json"), cost_of(*_PANDAS, data, ZONE)
        what = f"A year of 5 million vehicles from {name}"
        yield Figure(
            f"{what}, as JSON", "simulated", _cost(ours), target, f"pandas {_cost(theirs)}"
        )
        page = cost_of(*_REPORT, source, "--html", folder / "year.html")
        yield Figure(f"{what}, as tables and a page", "simulated", _cost(page), target)
        agreement = _agreement(json.loads(ours.output), json.loads(theirs.output))
        yield Figure(f"{what}: figures of bins equal to pandas'", "simulated", agreement, "all")

    before = cost_of(*_REPORT, site_file, "--json").output
    size = f"{store_path(site).stat().st_size / 1e9:.1f} GB"
    yield Figure(
        f"Backing up that store of {size}",
        "simulated",
        _cost(cost_of(*PASSBY, "backup", site_file)),
    )
    store_path(site).unlink()
    cost_of(*PASSBY, "restore", site_file)
    same = cost_of(*_REPORT, site_file, "--json").output == before
    what = "The year's report after the store is lost and restored"
    yield Figure(what, "simulated", "identical" if same else "different", "identical")


def _cost(cost: Cost) -> str:
    return f"{cost.cpu_s:.2f} s, {cost.peak_mb:,.0f} MB"
