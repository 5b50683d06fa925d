"""Re-dating stored votes and listening intervals whose date may be wrong."""

import sqlite3
from collections.abc import Callable

from roadside.messages.listening import Listening
from roadside.messages.vote import Vote

# A boot that nothing can date is put at `UNDATED_S`, and no row before `FIRST_DATE_S` is counted.
UNDATED_S, FIRST_DATE_S = -4e9, -1e9
_IN_DOUBT = "node = :node AND doubtful_boot = :boot"
_NEW_TIME = "round(:epoch_s + monotonic_s, 3)"
_ISO_TIME = f"strftime('%Y-%m-%dT%H:%M:%fZ', {_NEW_TIME}, 'unixepoch')"
# Each table's own columns, and what they become.
_TABLES = {
    "votes": ("payload", f"json_set(payload, '$.time', {_ISO_TIME})"),
    "listening": ("duration_s, queue", "duration_s, queue"),
}


def date_columns(message: Vote | Listening) -> tuple[float, str | None, float | None]:
    """`time_s`, `doubtful_boot` and `monotonic_s`."""
    doubtful_boot = None if message.clock_set else message.boot
    return message.time.timestamp(), doubtful_boot, message.monotonic_s


def redate(
    db: sqlite3.Connection,
    node: str,
    boot: str,
    epoch_s: float,
    from_s: float,
    is_wrong: Callable[[float, float], bool],
) -> None:
    """Date wrong rows by a boot clock that read zero at `epoch_s`. Each gets a new `seq`.

    `is_wrong(time_s, monotonic_s)` is asked for the rows from `from_s` on that clock.
    """
    db.create_function("corrects", 2, is_wrong)
    for table, (column, content) in _TABLES.items():
        db.execute(
            f"INSERT OR REPLACE INTO {table}"
            f" (node, id, time_s, former_time_s, doubtful_boot, monotonic_s, {column})"
            f" SELECT node, id, {_NEW_TIME}, time_s, doubtful_boot, monotonic_s, {content}"
            f" FROM {table} WHERE {_IN_DOUBT} AND monotonic_s >= :from_s"
            " AND corrects(time_s, monotonic_s)",
            {"node": node, "boot": boot, "epoch_s": epoch_s, "from_s": from_s},
        )


def confirm_dates(db: sqlite3.Connection, node: str, boot: str) -> None:
    values = {"node": node, "boot": boot}
    for table in _TABLES:
        db.execute(f"UPDATE {table} SET doubtful_boot = NULL WHERE {_IN_DOUBT}", values)
