"""Re-dating stored votes and listening spans whose date is in doubt."""

import math
import sqlite3

from central_hub.intake.clock_mapping import DRIFT, LEAST_STEP_S, Anchor
from roadside.messages.listening import Listening
from roadside.messages.vote import Vote

_IN_DOUBT = "node = :node AND doubtful_boot = :boot"
_NEW_TIME = "round(:epoch_s + monotonic_s, 3)"
_ISO_TIME = f"strftime('%Y-%m-%dT%H:%M:%fZ', {_NEW_TIME}, 'unixepoch')"
# Each table's own column, and what it becomes.
_TABLES = {
    "votes": ("payload", f"json_set(payload, '$.time', {_ISO_TIME})"),
    "listening": ("duration_s", "duration_s"),
}


def date_columns(message: Vote | Listening) -> tuple[float, str | None, float | None]:
    """`time_s`, `doubtful_boot` and `monotonic_s`."""
    doubtful_boot = None if message.clock_set else message.boot
    return message.time.timestamp(), doubtful_boot, message.monotonic_s


def redate(db: sqlite3.Connection, anchor: Anchor, shift_s: float = math.inf) -> None:
    """Replace each row that the anchor corrects, so that it gets a new `seq`.

    `shift_s`, how far the anchor has moved since the last call, spares a look at old rows.
    """
    db.create_function("corrects", 2, anchor.corrects)
    values = vars(anchor) | {"from_s": anchor.monotonic_s - (shift_s - LEAST_STEP_S) / DRIFT}
    for table, (column, content) in _TABLES.items():
        db.execute(
            f"INSERT OR REPLACE INTO {table}"
            f" (node, id, time_s, former_time_s, doubtful_boot, monotonic_s, {column})"
            f" SELECT node, id, {_NEW_TIME}, time_s, doubtful_boot, monotonic_s, {content}"
            f" FROM {table} WHERE {_IN_DOUBT} AND monotonic_s >= :from_s"
            " AND corrects(time_s, monotonic_s)",
            values,
        )


def end_doubt(db: sqlite3.Connection, anchor: Anchor) -> None:
    for table in _TABLES:
        db.execute(f"UPDATE {table} SET doubtful_boot = NULL WHERE {_IN_DOUBT}", vars(anchor))
