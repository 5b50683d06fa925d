"""How every SQLite file is opened: versioned, in WAL mode, with explicit transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadside.errors import UserError
from roadside.storage.versions import require_known

VERSION = 1
_BUSY_S = 60.0
_WAL_BYTES = 8 << 20  # a log that grew in a burst shrinks back to this
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedDatabase(UserError):
    pass


def open_database(path: Path, schema: str) -> sqlite3.Connection:
    """`schema` runs at each opening, so it says IF NOT EXISTS. Outside `transaction`, each
    statement commits by itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        db = sqlite3.connect(path, _BUSY_S, isolation_level=None, check_same_thread=False)
        try:
            _prepare(db, path, schema)
        except BaseException:
            db.close()
            raise
    except sqlite3.DatabaseError as error:
        raise explain(path, error) from error
    return db


def _prepare(db: sqlite3.Connection, path: Path, schema: str) -> None:
    [version] = db.execute("PRAGMA user_version").fetchone()
    require_known(path, version, VERSION)
    db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {_WAL_BYTES};")
    if version:
        db.executescript(schema)
    else:
        db.executescript(f"BEGIN IMMEDIATE; {schema}\nPRAGMA user_version = {VERSION}; COMMIT;")


def explain(path: Path, error: sqlite3.Error) -> UserError:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
        return DamagedDatabase(path, str(error), "Restore a backup, or move it away to start anew")
    return UserError(path, str(error), "Check the disk's free space and the folder's permissions")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
