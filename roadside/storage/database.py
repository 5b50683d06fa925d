"""How every SQLite file is opened: versioned, in WAL mode, with explicit transactions."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from roadside.errors import UserError
from roadside.storage.versions import require_known

_BUSY_S = 60.0
_WAL_BYTES = 8 << 20  # a log that grew in a burst shrinks back to this
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedDatabase(UserError):
    pass


@dataclass(frozen=True)
class DatabaseFormat:
    """One kind of database. To change it, edit `schema` and append a step that does the same."""

    name: str  # as in "FILE is not a survey"
    key_table: str  # every version has it, and no other kind does
    schema: str  # makes a new file of the latest version
    # Each raises the version by one: SQL, or a function that calls no `commit` or `executescript`.
    steps: tuple[str | Callable[[sqlite3.Connection], None], ...] = ()

    @property
    def version(self) -> int:
        return 1 + len(self.steps)


def open_database(path: Path, kind: DatabaseFormat) -> sqlite3.Connection:
    """Made or migrated as needed. Outside `transaction`, each statement commits by itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        db = sqlite3.connect(path, _BUSY_S, isolation_level=None, check_same_thread=False)
        try:
            migrate(db, path, kind)
            _use_wal(db, time.monotonic() + _BUSY_S)
        except BaseException:
            db.close()
            raise
    except sqlite3.DatabaseError as error:
        raise explain(path, error) from error
    return db


def migrate(db: sqlite3.Connection, path: Path, kind: DatabaseFormat) -> None:
    if version_of(db, path, kind) < kind.version:
        with transaction(db):
            version = version_of(db, path, kind)  # another connection may have come first
            for step in kind.steps[version - 1 :] if version else [kind.schema]:
                _run_script(db, step) if isinstance(step, str) else step(db)
            db.execute(f"PRAGMA user_version = {kind.version}")


def version_of(db: sqlite3.Connection, path: Path, kind: DatabaseFormat) -> int:
    [(version,)] = db.execute("PRAGMA user_version")
    require_known(path, version, kind.version)
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    if (version or tables) and kind.key_table not in tables:
        raise UserError(path, f"is not {kind.name}", "Name another file, or move it away")
    return version  # 0 for a new file


def _run_script(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit first."""
    statement = ""
    for piece in script.split(";"):
        if sqlite3.complete_statement(statement := f"{statement}{piece};"):
            db.execute(statement)
            statement = ""
    db.execute(statement)  # an unfinished one raises


def _use_wal(db: sqlite3.Connection, deadline_s: float) -> None:
    """SQLite does not wait for a busy file when it changes the journal mode."""
    while True:
        try:
            db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {_WAL_BYTES}")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline_s:
                raise
            time.sleep(0.01)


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
