"""The centre's speed and size

PostgreSQL, Mosquitto and the programs share one machine. Vehicles have the payload of an eight-node
site. For the rate, 200,000 vehicles of 1,000 sites are published as fast as one `passby collect`
stores them, with PostgreSQL's default settings. The baseline is one `COPY` of the same rows, as
ready text, into a table with no index.

For the rest, SQL fills the tables with 30 days of 1,000 sites, in order of time, and vacuums them.
One site has 20,000 vehicles a day, and it is the one reported. The page is timed in Chromium, from
opening it with an empty cache until its table, list and map are in the page; the median of five.
The page needs an idle core: beside other heavy work it takes over twice as long.

The calculation for 10,000 sites gives each 20,000 vehicles a day, a tenth of them in the same peak
hour, and quarter-hour bins. Its cores are a lower bound: once the indexes outgrow memory, the disk
sets the pace. At that size, keep vehicles for weeks, or set `bins_only` at most sites.
"""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psycopg

from central_hub.centre.store.address import open_centre
from central_hub.centre.store.database import Database
from central_hub.centre.store.records import row_of
from central_hub.centre.store.sites import add_sites, keep_status, keep_summary
from central_hub.centre.usual import summarise_day
from central_hub.fusion import fuse
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from testkit.brokers import Mosquitto, free_port, wait_until
from testkit.harness import PASSBY, Figure, cost_of
from testkit.hubs import Process
from testkit.made_votes import make_traffic, make_votes, site_at
from testkit.pages import chromium, fetch
from testkit.postgres import Postgres
from testkit.stand_in_hubs import a_bin

SITES, DAYS, PUBLISHED = 1000, 30, 200_000
PEAK_PER_S = 10_000 * 2000 / 3600
AHEAD = 40_000  # the most that are published and not yet stored
# Vehicles in each quarter hour, by the site's number. They add up to 10 million.
PER_BIN = "CASE WHEN site = 0 THEN 209 WHEN site <= 267 THEN 4 ELSE 3 END"
PAGE_DRAWN = """new MutationObserver(() => {
    if (document.querySelector('#map circle')) window.drawnMs ??= performance.now();
}).observe(document, { childList: true, subtree: true })"""


def measure() -> Iterator[Figure]:
    site = site_at()
    vehicles = fuse(site, make_votes(site, make_traffic(120, 300, seed=1)))
    vehicle = max(vehicles, key=lambda each: len(each.nodes))
    votes = tuple(f"{number:016x}-12345" for number in range(len(vehicle.nodes)))  # as nodes' ids
    vehicle = vehicle.model_copy(update={"votes": votes})
    with (
        Postgres() as postgres,
        Mosquitto("allow_anonymous true\nmax_queued_messages 100000") as far,
    ):
        yield from _rate(postgres, far, vehicle)
    # Filling is far quicker with the indexes in the buffers. They shrink before any timing.
    with Postgres(fsync="off", autovacuum="off", shared_buffers="2GB") as postgres:
        yield from _month(postgres, vehicle)


def _cpu_s(*pids: int) -> float:
    """With that of the children that have ended."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split() for pid in pids)
    return sum(int(ticks) for own in fields for ticks in own[11:15]) / os.sysconf("SC_CLK_TCK")


def _postgres_cpu_s(postgres: Postgres) -> float:
    while True:
        try:
            return _cpu_s(postgres.process.pid, *postgres.children())
        except OSError:
            continue  # a child has just ended


def _packet(first: int, *texts: str, tail: bytes) -> bytes:
    """MQTT by hand, since paho would take more CPU to publish than the collector to store."""
    body = b"".join(len(text).to_bytes(2) + text.encode() for text in texts) + tail
    length = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
    return bytes([first, *length]) + body


def _rate(postgres: Postgres, broker: Mosquitto, vehicle: Vehicle) -> Iterator[Figure]:
    url, now_s = postgres.new_database(), time.time()
    rows = [
        row_of(
            f"s{n % SITES}", vehicle.model_copy(update={"id": os.urandom(8).hex(), "time": time_})
        )
        for n, time_ in enumerate(utc(now_s + n / 10_000) for n in range(PUBLISHED))
    ]
    packets = [_packet(0x30, vehicle.topic(row.site), tail=row.payload.encode()) for row in rows]
    with (
        open_centre(url, create=True) as db,
        Process(
            *PASSBY, "collect", url, "--port", broker.port, stderr=subprocess.DEVNULL
        ) as centre,
        socket.create_connection(("127.0.0.1", broker.port)) as hubs,
    ):

        def has_stored(number: int) -> bool:
            time.sleep(0.1)
            return db.value("SELECT coalesce(sum(revisions), 0) FROM hours") >= number

        hubs.sendall(_packet(0x10, "MQTT", tail=b"\x04\x02\0\0\0\x04hubs"))
        wait_until(lambda: db.value("SELECT count(*) FROM collectors"), 300)
        before = _cpu_s(centre.process.pid), _postgres_cpu_s(postgres), time.monotonic()
        for at in range(0, PUBLISHED, 10_000):
            wait_until(lambda at=at: has_stored(at + 10_000 - AHEAD), 600)
            hubs.sendall(b"".join(packets[at : at + 10_000]))
        wait_until(lambda: has_stored(PUBLISHED), 600)
        after = _cpu_s(centre.process.pid), _postgres_cpu_s(postgres), time.monotonic()
    own_s, server_s, wall_s = (b - a for a, b in zip(before, after, strict=True))
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("CREATE TABLE plain (LIKE records)")
        with db.cursor().copy("COPY (SELECT * FROM records) TO STDOUT") as copy:
            text = b"".join(copy)
        before_s, started_s = _postgres_cpu_s(postgres), time.monotonic()
        with db.cursor().copy("COPY plain FROM STDIN") as copy:
            copy.write(text)
        plain_wall_s, plain_s = time.monotonic() - started_s, _postgres_cpu_s(postgres) - before_s
    yield Figure(
        "Vehicles a second that one collector stores, by the clock",
        "simulated",
        f"{PUBLISHED / wall_s:,.0f}, at a load average of {os.getloadavg()[0]:.0f}",
        "10,000",
        f"`COPY`: {PUBLISHED / plain_wall_s:,.0f}",
    )
    yield Figure(
        "The same, for each second of CPU",
        "simulated",
        f"collector {PUBLISHED / own_s:,.0f}; PostgreSQL {PUBLISHED / server_s:,.0f}",
        "10,000",
        f"`COPY`: {PUBLISHED / plain_s:,.0f}",
    )
    yield Figure(
        "Cores for 10,000 sites, calculated",
        "simulated",
        f"at {PEAK_PER_S:,.0f} vehicles a second: collectors {PEAK_PER_S * own_s / PUBLISHED:.2f},"
        f" PostgreSQL {PEAK_PER_S * server_s / PUBLISHED:.2f}",
    )


def _template(payload: str, *values: str) -> str:
    """For SQL's `format`, with a parameter in place of each value."""
    for number, value in enumerate(values, 1):
        payload = payload.replace(value, f"%{number}$s")
    return payload


def _fill(db: Database, vehicle: Vehicle, end_s: int) -> None:
    flow = {"classes": {"car": 2, "truck": 1}, "mean_speed_kmh": 50.1, "p85_speed_kmh": 58.2}
    bin_ = a_bin(
        0,
        777,
        directions=dict.fromkeys(("forward", "backward"), flow | {"count": 3}),
        intervals={"observed": [(0, 900)]},
        estimate={"count": 777, "low": 777, "high": 777},
        classed_by={
            "model": "the models that were taught at the site",
            "checked": True,
            "trusted_from": None,
        },
        final=True,
        **flow,
    )
    of_bin = _template(
        bin_.model_dump_json(), "1970-01-01T00:00:00Z", "1970-01-01T00:15:00Z", "777"
    )
    for table in "vehicle_records", "bin_records":
        db.query(f"ALTER TABLE {table} SET UNLOGGED")  # which halves the writing, and no more
    for start_s in range(end_s - DAYS * 86_400, end_s, 900):
        shared = f"{start_s // 3600 * 3600}, 1, false, false, 's' || site"
        columns = "time_s, hour_s, revision, withdrawn, crowded, site, record, id, payload"
        sites = f"generate_series(0, {SITES - 1}) AS site"
        # Every payload is the same one, of the right size: nothing here reads a vehicle's.
        db.query(
            f"INSERT INTO vehicle_records ({columns}, label, direction, speed_kmh)"
            f" SELECT {start_s} + round((n - random()) * 899000 / {PER_BIN}) / 1000, {shared},"
            " 'vehicles', lpad(to_hex((random() * 9e18)::bigint), 16, '0'), ?,"
            " CASE WHEN random() < 0.1 THEN 'truck' ELSE 'car' END,"
            " CASE WHEN random() < 0.5 THEN 'forward' ELSE 'backward' END,"
            " round(400 + 300 * random()) / 10"
            f" FROM {sites}, generate_series(1, {PER_BIN}) AS n",
            vehicle.model_dump_json(),
        )
        db.query(
            f"INSERT INTO bin_records ({columns}, end_s, count, coverage)"
            f" SELECT {start_s}, {shared}, 'bins', ?, format(?, ?::text, ?::text, {PER_BIN}),"
            f" {start_s + 900}, {PER_BIN}, 1 FROM {sites}",
            *(
                utc(start_s).isoformat(),
                of_bin,
                utc(start_s).isoformat(),
                utc(start_s + 900).isoformat(),
            ),
        )
    db.query("VACUUM ANALYZE")


def _add_statuses(db: Database, now_s: float) -> None:
    names = [f"s{number}" for number in range(SITES)]
    add_sites(db, names)
    for number, name in enumerate(names):
        nodes = {f"n{n}": NodeHealth(online=True, listening=True) for n in range(8)}
        if number % 20 == 0:
            nodes["n3"] = NodeHealth(online=True, faults=(Fault(reason="deaf", detail="deaf"),))
        place = {"latitude": 60 + number * 0.618 % 3, "longitude": 22 + number * 0.414 % 7}
        keep_summary(db, name, summarise_day(db, name, now_s))
        keep_status(db, name, HubStatus(online=True, nodes=nodes, time_zone="UTC", **place), now_s)


def _month(postgres: Postgres, vehicle: Vehicle) -> Iterator[Figure]:
    url, end_s = postgres.new_database(), int(time.time()) // 900 * 900
    with open_centre(url, create=True) as db:
        _fill(db, vehicle, end_s)
        _add_statuses(db, time.time())
        sizes = {
            kind: db.query(
                f"SELECT count(*), pg_total_relation_size('{kind}_records') FROM {kind}_records"
            )[0]
            for kind in ("vehicle", "bin")
        }
    postgres.restart_without("shared_buffers")
    for kind, (rows, size) in sizes.items():
        each = f"{size / rows:,.0f} bytes"
        yield Figure(f"Disk for each of {rows:,} {kind}s, with indexes", "simulated", each)
    vehicle_gb, bin_gb = (10_000 * size / rows / 1e9 for rows, size in sizes.values())
    yield Figure(
        "Disk for 10,000 sites, calculated",
        "simulated",
        f"vehicles {20_000 * vehicle_gb:,.0f} GB a day, or {30 * 20_000 * vehicle_gb / 1000:.1f} TB"
        f" for 30 days; bins {365 * 96 * bin_gb:,.0f} GB a year",
    )
    yield from _page(url, postgres)
    period = "--from", utc(end_s - DAYS * 86_400).isoformat(), "--to", utc(end_s).isoformat()
    for name, vehicles in ("s0", "20,000"), ("s500", "290"):
        command = *PASSBY, "report", url, "--site", name, *period, "--json"
        cost_of(*command)  # to fill the caches
        before_s, cost = _postgres_cpu_s(postgres), cost_of(*command)
        cpu_s = cost.cpu_s + _postgres_cpu_s(postgres) - before_s
        what = f"A month's report of a site with {vehicles} vehicles a day"
        yield Figure(what, "simulated", f"{cost.wall_s:.1f} s; {cpu_s:.1f} s of CPU", "2 s")


def _page(store: str, postgres: Postgres) -> Iterator[Figure]:
    port, times_ms = free_port(), []
    url = f"http://127.0.0.1:{port}/"
    with (
        Process(*PASSBY, "centre", store, "--port", port, stderr=subprocess.PIPE) as server,
        chromium() as browser,
    ):
        assert b"fleet page" in server.process.stderr.readline()
        for path in "api/fleet", "metrics":
            assert fetch(url + path)[0] == 200
            before_s, started_s = (
                _cpu_s(server.process.pid) + _postgres_cpu_s(postgres),
                time.monotonic(),
            )
            for _ in range(10):
                fetch(url + path)
            wall_ms = 100 * (time.monotonic() - started_s)
            cpu_ms = 100 * (_cpu_s(server.process.pid) + _postgres_cpu_s(postgres) - before_s)
            yield Figure(f"`/{path}`", "simulated", f"{wall_ms:.0f} ms; {cpu_ms:.0f} ms of CPU")
        for _ in range(5):
            with browser.new_context() as context:
                page = context.new_page()
                page.add_init_script(PAGE_DRAWN)
                page.goto(url, timeout=300_000)
                page.locator("#map circle").first.wait_for(timeout=300_000)
                times_ms.append(page.evaluate("() => window.drawnMs"))
                assert page.locator("#map a").count() == SITES
    drawn = f"{statistics.median(times_ms):.0f} ms, at a load average of {os.getloadavg()[0]:.0f}"
    yield Figure("The fleet page", "simulated", drawn, "300 ms")
