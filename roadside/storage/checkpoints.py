"""Merging the write-ahead log of a database that several connections write.

SQLite 3.7.0 to 3.51.2, as in Debian 12, can lose committed pages if one connection starts the log
anew while another begins a checkpoint (https://sqlite.org/wal.html#walresetbug). So such a
database has `wal_autocheckpoint = 0`, and is merged only while no connection can write.
"""

import sqlite3

from roadside.storage.database import transaction


def merge_log(db: sqlite3.Connection, second: sqlite3.Connection) -> None:
    """`second`, another connection to the same file, holds the write lock meanwhile."""
    # Not mode FULL: it takes that lock too, but goes on without it if it has to wait too long.
    with transaction(second):
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")
