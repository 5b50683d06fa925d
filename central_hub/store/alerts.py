"""Alerts: the latest revision of each, kept permanently."""

import sqlite3

from roadside.messages.alert import Alert
from roadside.messages.message import Direction
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote


def put_alert(db: sqlite3.Connection, alert: Alert) -> None:
    row = alert.id, alert.time.timestamp(), alert.withdrawn, alert.model_dump_json()
    db.execute("REPLACE INTO alerts VALUES (?, ?, ?, ?)", row)


def alert_by_id(db: sqlite3.Connection, vehicle_id: str) -> Alert | None:
    row = db.execute("SELECT payload FROM alerts WHERE id = ?", (vehicle_id,)).fetchone()
    return Alert.model_validate_json(row[0]) if row else None


def alerts_between(
    db: sqlite3.Connection, start_s: float, end_s: float, limit: int = -1
) -> list[Alert]:
    """Those that are not withdrawn, newest first."""
    rows = db.execute(
        "SELECT payload FROM alerts WHERE time_s >= ? AND time_s < ? AND NOT withdrawn"
        " ORDER BY time_s DESC LIMIT ?",
        (start_s, end_s, limit),
    )
    return [Alert.model_validate_json(payload) for (payload,) in rows]


def latest_of_each_kind(
    db: sqlite3.Connection, start_s: float, end_s: float, limit: int
) -> tuple[dict[str, int], list[Alert]]:
    """How many there are of each kind, and up to `limit` of each, newest first."""
    rows = db.execute(
        "SELECT kind, total, payload FROM (SELECT *, count(*) OVER (PARTITION BY kind) AS total,"
        " row_number() OVER (PARTITION BY kind ORDER BY time_s DESC) AS place FROM"
        " (SELECT time_s, payload, json_extract(payload, '$.kind') AS kind FROM alerts"
        " WHERE time_s >= ? AND time_s < ? AND NOT withdrawn))"
        " WHERE place <= ? ORDER BY time_s DESC",
        (start_s, end_s, limit),
    ).fetchall()
    counts = {kind: total for kind, total, _ in sorted(rows, reverse=True)}
    return counts, [Alert.model_validate_json(payload) for *_, payload in rows]


def checked_change(db: sqlite3.Connection) -> int:
    return db.execute("SELECT max(change) FROM alerts_progress").fetchone()[0] or 0


def mark_checked(db: sqlite3.Connection, change: int) -> None:
    db.execute("REPLACE INTO alerts_progress VALUES (1, ?)", (change,))


def sample_vehicles(
    db: sqlite3.Connection, start_s: float, end_s: float, count: int
) -> list[Vehicle]:
    """From all over the period, outside jams. Fibonacci hashing is a repeatable shuffle."""
    rows = db.execute(
        "SELECT payload FROM vehicles WHERE change IN (SELECT change FROM vehicles"
        " WHERE time_s >= ? AND time_s < ? AND NOT withdrawn AND NOT crowded"
        " ORDER BY change * 2654435769 % 4294967296 LIMIT ?)",
        (start_s, end_s, count),
    )
    return [Vehicle.model_validate_json(payload) for (payload,) in rows]


def latest_vehicles(
    db: sqlite3.Connection, direction: Direction, start_s: float, end_s: float, count: int
) -> list[Vehicle]:
    """Newest first."""
    rows = db.execute(
        "SELECT payload FROM vehicles WHERE time_s >= ? AND time_s < ? AND direction = ?"
        " AND NOT withdrawn ORDER BY time_s DESC LIMIT ?",
        (start_s, end_s, direction, count),
    )
    return [Vehicle.model_validate_json(payload) for (payload,) in rows]


def votes_of(db: sqlite3.Connection, vehicle: Vehicle) -> list[Vote]:
    """Those that are still stored."""
    query = "SELECT payload FROM votes WHERE node = ? AND id = ?"
    keys = zip(vehicle.nodes, vehicle.votes, strict=False)
    return [Vote.model_validate_json(row[0]) for key in keys for row in db.execute(query, key)]
