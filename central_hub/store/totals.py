"""What the centre is told of the record as a whole."""

import sqlite3


def last_vehicle_s(db: sqlite3.Connection, now_s: float) -> float | None:
    query = "SELECT max(time_s) FROM vehicles WHERE time_s <= ? AND NOT withdrawn"
    return db.execute(query, (now_s,)).fetchone()[0]
