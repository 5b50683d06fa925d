"""Every site's vehicles, bins and alerts: the highest revision of each."""

from collections.abc import Iterable
from typing import NamedTuple

from central_hub.centre.store.database import Database
from roadside.messages.alert import Alert, Kind
from roadside.messages.bin import Bin
from roadside.messages.message import Message
from roadside.messages.resend import DAY_S, HOUR_S, Record
from roadside.messages.vehicle import Vehicle

_LARGEST_NUMBER = 2**31 - 1
_LONGEST_ID = 200  # well within what an index can hold


class RecordRow(NamedTuple):
    site: str
    record: Record
    id: str
    revision: int
    time_s: float
    hour_s: int
    payload: str
    withdrawn: bool = False
    label: str | None = None
    speed_kmh: float | None = None
    direction: str | None = None
    crowded: bool | None = None
    end_s: float | None = None
    count: int | None = None  # type: ignore[assignment]
    coverage: float | None = None


_IF_NEWER = (
    "ON CONFLICT (site, record, id) DO UPDATE SET "
    + ", ".join(f"{name} = excluded.{name}" for name in RecordRow._fields[3:])
    + " WHERE excluded.revision > records.revision"
)


def payload_of(message: Message) -> str:
    payload = message.model_dump_json()
    if "\\u0000" in payload:
        raise ValueError("it holds a null character, which PostgreSQL cannot store")
    return payload


def row_of(site_id: str, message: Vehicle | Bin | Alert) -> RecordRow:
    """Raises ValueError for a message that would make the database refuse a whole batch."""
    time_s = (message.start if type(message) is Bin else message.time).timestamp()  # type: ignore[union-attr]
    shared = message.revision, time_s, int(time_s // HOUR_S * HOUR_S), payload_of(message)
    if isinstance(message, Vehicle):
        own = message.withdrawn, message.label, message.speed_kmh, message.direction
        row = RecordRow(site_id, "vehicles", message.id, *shared, *own, message.crowded)
    elif isinstance(message, Alert):
        common = message.withdrawn, message.label, message.speed_kmh
        row = RecordRow(site_id, "alerts", message.id, *shared, *common)
    else:
        row = RecordRow(site_id, "bins", message.start.isoformat(), *shared)._replace(
            crowded=message.crowded,
            end_s=message.end.timestamp(),
            count=message.count,
            coverage=message.coverage,
        )
    if max(abs(row.revision), abs(row.count or 0)) > _LARGEST_NUMBER or len(row.id) > _LONGEST_ID:
        raise ValueError("its revision, count or id is too large")
    return row


def keep(db: Database, rows: Iterable[RecordRow]) -> None:
    # In order of key and revision: the last of a key is the one to keep, and two collectors
    # that take their locks in one order cannot wait for each other.
    latest = {row[:3]: row for row in sorted(rows, key=lambda row: row[:4])}
    with db.transaction():
        db.insert("records", ", ".join(RecordRow._fields), latest.values(), _IF_NEWER)


def revision_sums(
    db: Database, site_id: str, record: Record, start_s: int, end_s: int, step_s: int
) -> dict[int, int]:
    """By the start of each step, counted from `start_s`."""
    rows = db.query(
        "SELECT (hour_s - ?) / ?, sum(revisions) FROM hours"
        " WHERE site = ? AND record = ? AND hour_s >= ? AND hour_s < ? GROUP BY 1",
        *(start_s, step_s, site_id, record, start_s, end_s),
    )
    return {start_s + step * step_s: int(total) for step, total in rows}


def first_vehicle_s(db: Database, site_id: str) -> float | None:
    return db.value(
        "SELECT min(time_s) FROM records WHERE site = ? AND record = 'vehicles'", site_id
    )


def delete_oldest_vehicles(db: Database, site_id: str, before_s: float) -> bool:
    """At most a day of them, so that collecting goes on. True if there were any."""
    first_s = first_vehicle_s(db, site_id)
    if first_s is None or first_s >= before_s:
        return False
    until_s = min((first_s // DAY_S + 1) * DAY_S, before_s)
    own = "site = ? AND record = 'vehicles'"
    with db.transaction():
        db.query(f"DELETE FROM records WHERE {own} AND time_s < ?", site_id, until_s)
        db.query(
            f"DELETE FROM hours WHERE {own} AND hour_s < ? AND revisions = 0", site_id, int(until_s)
        )
    return True


def latest_alerts(
    db: Database, since_s: float, limit: int, site_id: str | None = None, kind: Kind | None = None
) -> list[tuple[str, str]]:
    """The site and the payload of those that are not withdrawn, newest first."""
    given = {"time_s >= ?": since_s, "site = ?": site_id, "kind = ?": kind}
    conditions = {sql: value for sql, value in given.items() if value is not None}
    where = " AND ".join(conditions)
    query = f"SELECT site, payload FROM alerts WHERE {where} ORDER BY time_s DESC LIMIT ?"
    return db.query(query, *conditions.values(), limit)


def open_queues(db: Database, since_s: float) -> dict[str, float]:
    """When each site's queue began, of those that have not ended."""
    query = "SELECT site, max(time_s) FROM alerts WHERE time_s >= ? AND kind = 'queue'"
    return dict(db.query(f"{query} AND until IS NULL GROUP BY site", since_s))
