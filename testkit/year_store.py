"""A hub's store as it stands after a year of made-up traffic, less its votes."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from central_hub.counts.bin_table import BinTable, streams_of
from central_hub.counts.coverage import merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S, bin_edges
from central_hub.counts.traffic import HEADINGS, VEHICLE, ObservedTraffic
from central_hub.store.bins import put_bin, write_progress
from central_hub.store.database import open_store, transaction
from central_hub.store.traffic import pack_hour
from roadside.messages.bin import Bin
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

_SHARES = {"car": 0.8, "truck": 0.09, "unknown": 0.05, "bus": 0.03, "motorcycle": 0.03}
_HUMPS = (7, 1.2), (13, 5.5), (16.5, 1.5)  # the hour of each, and its width
_OUTAGE_S = 2 * DAY_S + 5 * HOUR_S


def year_of_traffic(vehicles: int, days: int, end_s: float) -> ObservedTraffic:
    """Two rush hours on weekdays, a busier summer, and in a long period one outage."""
    random = np.random.default_rng(0)
    end_s = end_s // HOUR_S * HOUR_S
    starts_s = np.arange(end_s - days * DAY_S, end_s, QUARTER_S)
    hour, weekday = starts_s % DAY_S / HOUR_S, (starts_s // DAY_S + 3) % 7 < 5
    morning, day, evening = (np.exp(-(((hour - at) / wide) ** 2)) for at, wide in _HUMPS)
    rate = 0.05 + day + weekday * (morning + 0.8 * evening)
    rate *= 1 - 0.15 * np.cos(2 * np.pi * starts_s / (365.25 * DAY_S))
    outage_s = starts_s[len(starts_s) // 3]
    heard = (days < 30) | (starts_s < outage_s) | (starts_s >= outage_s + _OUTAGE_S)
    counts = random.multinomial(vehicles, rate * heard / (rate * heard).sum())
    made = np.zeros(vehicles, VEHICLE)
    offsets_s = random.integers(QUARTER_S * 1000, size=vehicles) / 1000
    made["time_s"] = np.sort(np.repeat(starts_s, counts) + offsets_s)
    made["speed_kmh"] = random.normal(58, 9, vehicles).clip(10).round(1)
    made["label"] = random.choice(len(_SHARES), vehicles, p=list(_SHARES.values()))
    made["heading"] = random.integers(2, size=vehicles)
    return ObservedTraffic(
        list(_SHARES), made, merge_intervals(np.c_[starts_s, starts_s + QUARTER_S][heard])
    )


def year_store(
    site: Site, vehicles: int = 5_000_000, days: int = 365, end_s: float | None = None
) -> ObservedTraffic:
    """Fill the site's new store, up to the last whole hour unless told otherwise."""
    traffic = year_of_traffic(vehicles, days, end_s or time.time())
    start_s, end_s = traffic.observed[0, 0], traffic.observed[-1, 1]
    with closing(open_store(site)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        db.execute("DROP TRIGGER vehicle_changes")  # the next opening puts it back
        with transaction(db):
            _add_vehicles(db, site, traffic)
            spans = (
                (node.id, f"{at_s:.0f}", at_s, QUARTER_S)
                for from_s, until_s in traffic.observed
                for at_s in np.arange(from_s, until_s, QUARTER_S).tolist()
                for node in site.nodes
            )
            query = "INSERT INTO listening (node, id, time_s, duration_s) VALUES (?, ?, ?, ?)"
            write_progress(db, db.executemany(query, spans).rowcount, int(end_s // 60))
            for hour in range(int(start_s // HOUR_S), int(end_s // HOUR_S)):
                pack_hour(db, hour)
            edges_s = bin_edges(start_s, end_s, site.hub.bin_minutes * 60, site.time_zone)
            for fields in BinTable(traffic, streams_of(traffic), edges_s).rows():
                put_bin(db, Bin(**fields, final=True))
    open_store(site).close()
    return traffic


def write_vehicle_csv(path: Path, traffic: ObservedTraffic) -> None:
    vehicles = traffic.vehicles
    columns = {
        "time": pa.array(
            (vehicles["time_s"] * 1000).round().astype(int), pa.timestamp("ms", "UTC")
        ),
        "label": pa.array(traffic.labels).take(vehicles["label"].copy()),
        "speed_kmh": vehicles["speed_kmh"].copy(),
        "direction": pa.array(HEADINGS).take(vehicles["heading"].copy()),
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def _add_vehicles(db: sqlite3.Connection, site: Site, traffic: ObservedTraffic) -> None:
    """SQLite fills in a real message, which is many times faster than making each."""
    nodes = tuple(node.id for node in site.nodes)
    model = Vehicle(
        id="",
        time=utc(0),
        label="car",
        confidence=0.9,
        speed_kmh=None,
        direction=None,
        nodes=nodes,
        votes=tuple(f"{number:012x}-100000" for number in range(len(nodes))),
        passed_s=tuple(round(0.931 * (at - len(nodes) / 2), 3) for at in range(len(nodes))),
    )
    _, rest = model.model_dump_json().split('"nodes"')
    payload = (
        """'{"version":1,"id":"' || ?1 || '","time":"' || ?6 || '","label":"' || ?3"""
        """ || '","confidence":0.9,"speed_kmh":' || ?4 || ',"direction":"' || ?5"""
        f""" || '","nodes"{rest}'"""
    )
    for first in range(0, len(traffic.vehicles), 100_000):
        part = traffic.vehicles[first : first + 100_000]
        times = (part["time_s"] * 1000).round().astype("M8[ms]")
        db.executemany(
            "INSERT INTO vehicles (id, time_s, earliest_s, latest_s, first_vote_s, label,"
            " speed_kmh, direction, revision, crowded, withdrawn, own_votes, payload)"
            f" VALUES (?1, ?2, ?2, ?2, ?2, ?3, ?4, ?5, 1, 0, 0, '[]', {payload})",
            zip(
                (f"{number:016x}" for number in range(first, first + len(part))),
                part["time_s"].tolist(),
                (traffic.labels[code] for code in part["label"].tolist()),
                part["speed_kmh"].tolist(),
                (HEADINGS[code] for code in part["heading"].tolist()),
                np.datetime_as_string(times, timezone="UTC").tolist(),
                strict=True,
            ),
        )
