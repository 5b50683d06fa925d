"""The live page and API, with a year in the store

`passby hub` runs on a simulated year of 5 million vehicles, with Mosquitto. Each path is requested
ten times from the same machine, the first time included. For fusion, the votes of a vehicle that
has left the site are put in the store, and the clock runs until an MQTT subscriber has the vehicle.
The hub looks for votes four times a second. All times are elapsed time, not CPU time.
"""

import itertools
import queue
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.request import Request, urlopen

from central_hub.store.database import open_store
from central_hub.store.votes import add_votes
from roadside.messages.vehicle import Vehicle
from roadside.site import Site
from testkit.brokers import Mosquitto
from testkit.harness import Figure
from testkit.hubs import hub_process, write_site
from testkit.made_votes import MadeVehicle, make_votes
from testkit.pages import ANY_PORT, page_url
from testkit.year_store import year_store

_PATHS = {
    "The page and its largest script": ["", "static/vendor/uplot/uPlot.iife.min.js"],
    "Status, latest vehicles, one vehicle, forecast, alerts, teaching": [
        "api/site",
        "api/status",
        "api/latest",
        "api/last-hour",
        f"api/vehicles/{4_000_000:016x}",
        "api/forecast",
        "api/latest-alerts",
        "api/teaching",
    ],
    "The chart, from an hour to a year": [
        f"api/counts?span={span}" for span in ("hour", "day", "week", "month", "year")
    ],
    "The longest page of vehicles or bins": [
        "api/vehicles?after=2500000&limit=5000",
        "api/bins?after=20000&limit=5000",
    ],
    "Metrics and AsyncAPI": ["metrics", "api/asyncapi.json"],
}
_FILES = "report.html", "report.xlsx", "counts.csv", "vehicles.csv"
_vehicle_numbers = itertools.count()


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        site, site_file = write_site(Path(folder), broker.toml, more=ANY_PORT)
        year_store(site)
        with (
            hub_process(site_file, stderr=subprocess.DEVNULL),
            broker.link(site.id) as link,
            link.inbox(Vehicle) as inbox,
            closing(open_store(site)) as db,
        ):
            url = page_url(site)
            _seconds(url)  # waits for the server to start
            yield from _answers(url)
            yield _fusion(url, site, db, inbox)


def _answers(url: str) -> Iterator[Figure]:
    for what, paths in _PATHS.items():
        times_ms = [[1000 * _seconds(url + path) for _ in range(10)] for path in paths]
        usual_ms, worst_ms = max(map(statistics.median, times_ms)), max(map(max, times_ms))
        measured = f"median of the slowest {usual_ms:.0f} ms, worst {worst_ms:.0f} ms"
        yield Figure(what, "simulated", measured, "200 ms")
    for what, days, target in ("a week", 7, "0.2 s"), ("the year", 365, "report 5 s"):
        measured = ", ".join(f"{file} {_seconds(url + _last(days, file)):.2f} s" for file in _FILES)
        yield Figure(f"Downloading {what}", "simulated", measured, target)


def _fusion(url: str, site: Site, db: sqlite3.Connection, inbox: queue.Queue[Vehicle]) -> Figure:
    def delays() -> str:
        delays_s = [_fusion_delay_s(site, db, inbox) for _ in range(40)]
        return f"median {statistics.median(delays_s):.2f} s, worst {max(delays_s):.2f} s"

    def ask_over_and_over(paths: list[str]) -> None:
        for path in itertools.takewhile(lambda _: not done.is_set(), itertools.cycle(paths)):
            _seconds(url + path)

    idle, done = delays(), threading.Event()
    loads = [[*itertools.chain(*_PATHS.values())], [_last(365, file) for file in _FILES]]
    with ThreadPoolExecutor() as clients:
        asking = clients.map(ask_over_and_over, loads)
        try:
            busy = delays()
        finally:
            done.set()
        list(asking)  # raises what a client met
    what = "From votes to vehicle, while one client asks nonstop and one downloads the year"
    return Figure(what, "simulated", busy, "no stall", f"with no client: {idle}")


def _fusion_delay_s(site: Site, db: sqlite3.Connection, inbox: queue.Queue[Vehicle]) -> float:
    start_s = time.time() - 1000 + 10 * next(_vehicle_numbers)
    started = time.perf_counter()
    add_votes(db, make_votes(site, [MadeVehicle(0)], start_s=start_s))
    while abs(inbox.get(timeout=60).time.timestamp() - start_s) > 1:
        pass
    return time.perf_counter() - started


def _last(days: int, file: str) -> str:
    today = datetime.now(UTC).date()
    return f"download/{file}?first={today - timedelta(days)}&last={today - timedelta(1)}"


def _seconds(url: str) -> float:
    started = time.perf_counter()
    with urlopen(Request(url, headers={"Accept-Encoding": "gzip"})) as answer:
        while answer.read(1 << 20):
            pass
    return time.perf_counter() - started
