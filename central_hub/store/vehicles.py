"""Vehicles: the latest revision of each, kept permanently."""

import json
import sqlite3

from central_hub.fusion.corrections import Entry
from central_hub.store.feeds import changes_after
from roadside.messages.vehicle import Vehicle


def put_entry(db: sqlite3.Connection, entry: Entry) -> None:
    vehicle = entry.vehicle
    db.execute(
        "INSERT OR REPLACE INTO vehicles (id, time_s, earliest_s, latest_s, label, speed_kmh,"
        " direction, crowded, withdrawn, first_vote_s, own_votes, payload, revision)"
        " SELECT :id, :time_s, min(:time_s, ifnull(min(earliest_s), :time_s)),"
        " max(:time_s, ifnull(max(latest_s), :time_s)), :label, :speed_kmh, :direction, :crowded,"
        " :withdrawn, :first_vote_s, :own_votes, :payload, :revision"
        " FROM vehicles WHERE id = :id",
        {
            **dict(vehicle),
            "time_s": vehicle.time.timestamp(),
            "first_vote_s": entry.first_vote_s,
            "own_votes": json.dumps(entry.own_votes),
            "payload": vehicle.model_dump_json(),
        },
    )


def entries_between(db: sqlite3.Connection, start_s: float, end_s: float) -> dict[int, Entry]:
    """By `change`. Withdrawn ones too."""
    rows = db.execute(
        "SELECT change, payload, own_votes, first_vote_s FROM vehicles"
        " WHERE time_s >= ? AND time_s < ?",
        (start_s, end_s),
    )
    return {
        change: Entry(Vehicle.model_validate_json(payload), tuple(json.loads(own)), first_vote_s)
        for change, payload, own, first_vote_s in rows
    }


def vehicles_between(db: sqlite3.Connection, start_s: float, end_s: float) -> list[Vehicle]:
    """Those that count, from `start_s` up to but not including `end_s`, in order of time."""
    rows = db.execute(
        "SELECT payload FROM vehicles WHERE time_s >= ? AND time_s < ? AND NOT withdrawn"
        " ORDER BY time_s",
        (start_s, end_s),
    )
    return [Vehicle.model_validate_json(payload) for (payload,) in rows]


def totals_from(db: sqlite3.Connection, start_s: float) -> tuple[int, float | None]:
    """How many count from this time on, and their mean speed."""
    return db.execute(
        "SELECT count(*), round(avg(speed_kmh), 1) FROM vehicles"
        " WHERE time_s >= ? AND NOT withdrawn",
        (start_s,),
    ).fetchone()


def vehicle_by_id(db: sqlite3.Connection, vehicle_id: str) -> Vehicle | None:
    row = db.execute("SELECT payload FROM vehicles WHERE id = ?", (vehicle_id,)).fetchone()
    return Vehicle.model_validate_json(row[0]) if row else None


def vehicles_since(
    db: sqlite3.Connection, change: int, limit: int = -1
) -> tuple[int, list[Vehicle]]:
    """The next cursor, and the vehicles that are new, corrected or withdrawn since this one."""
    rows = changes_after(db, "vehicles", change, limit)
    vehicles = [Vehicle.model_validate_json(payload) for _, payload in rows]
    return rows[-1][0] if rows else change, vehicles
