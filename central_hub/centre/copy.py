"""The centre's copy of every site's vehicles and bins: the highest revision of each."""

import sqlite3
from pathlib import Path

from roadside.messages.bin import Bin
from roadside.messages.resend import HOUR_S, Record
from roadside.messages.vehicle import Vehicle
from roadside.storage.database import DatabaseFormat, open_database

_SCHEMA = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
COPY_FORMAT = DatabaseFormat("a centre's copy", "records", _SCHEMA, steps=())


def open_copy(path: Path) -> sqlite3.Connection:
    return open_database(path, COPY_FORMAT)


def keep(db: sqlite3.Connection, site_id: str, message: Vehicle | Bin) -> None:
    if isinstance(message, Vehicle):
        record, key, time_s = "vehicles", message.id, message.time.timestamp()
    else:
        record, key, time_s = "bins", message.start.isoformat(), message.start.timestamp()
    hour_s = time_s // HOUR_S * HOUR_S
    db.execute(
        "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET (time_s, hour_s, revision, payload)"
        " = (excluded.time_s, excluded.hour_s, excluded.revision, excluded.payload)"
        " WHERE excluded.revision > revision",
        (site_id, record, key, time_s, hour_s, message.revision, message.model_dump_json()),
    )


def revision_sum(
    db: sqlite3.Connection, site_id: str, record: Record, start_s: float, end_s: float
) -> int:
    query = (
        "SELECT sum(revisions) FROM hours"
        " WHERE site = ? AND record = ? AND hour_s >= ? AND hour_s < ?"
    )
    return db.execute(query, (site_id, record, start_s, end_s)).fetchone()[0] or 0
