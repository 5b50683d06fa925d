"""How every SQLite file is opened: versioned, in WAL mode, with explicit transactions."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from roadside.errors import UserError
from roadside.storage.files import put_in_place
from roadside.storage.versions import require_known

_BUSY_S = 60.0
WAL_BYTES = 8 << 20  # a log that grew in a burst shrinks back to this
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_WRONG_SQL = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH)
_RESTORE = "Restore a backup, or move it away to start anew"


class DamagedDatabase(UserError):
    pass


@dataclass(frozen=True)
class DatabaseFormat:
    """One kind of database. To change it, edit `schema` and append a step that does the same."""

    name: str  # as in "FILE is not a survey"
    key_table: str  # version 1 has it, and no other kind does. Never change it
    schema: str  # makes a new file of the latest version
    # Each raises the version by one: SQL, or a function that calls no `commit` or `executescript`.
    steps: tuple[str | Callable[[sqlite3.Connection], None], ...] = ()

    @property
    def version(self) -> int:
        return 1 + len(self.steps)

    @property
    def application_id(self) -> int:
        """SQLite's mark for the kind of file. Setting it needs no new version."""
        return zlib.crc32(f"passby {self.key_table}".encode()) >> 1


def open_database(
    path: Path,
    kind: DatabaseFormat,
    before_migration: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> sqlite3.Connection:
    """Made or migrated as needed. Outside `transaction`, each statement commits by itself.

    A migration runs within `before_migration()`, and leaves a copy of the file as it was.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        db = sqlite3.connect(path, _BUSY_S, isolation_level=None, check_same_thread=False)
        try:
            if 0 < version_of(db, path, kind) < kind.version:
                with before_migration(), _copy_kept(db, path, kind):
                    migrate(db, path, kind)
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
            try:
                for step in kind.steps[version - 1 :] if version else [kind.schema]:
                    _run_script(db, step) if isinstance(step, str) else step(db)
            except sqlite3.DatabaseError as error:
                if _code(error) not in _WRONG_SQL:
                    raise
                cause = f"could not be changed to format version {kind.version} ({error})"
                remedy = "It is unchanged: use the release that wrote it, and report this fault"
                raise UserError(path, cause, remedy) from error
            db.execute(f"PRAGMA user_version = {kind.version}")
            db.execute(f"PRAGMA application_id = {kind.application_id}")
    elif db.execute("PRAGMA application_id").fetchall() == [(0,)]:
        try:
            db.execute(f"PRAGMA application_id = {kind.application_id}")
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_READONLY:  # it can still be read
                raise


def version_of(db: sqlite3.Connection, path: Path, kind: DatabaseFormat) -> int:
    """0 for a new file."""
    [(version, mark, objects, has_key_table)] = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema),"
        " ? IN (SELECT name FROM sqlite_schema) FROM pragma_user_version, pragma_application_id",
        (kind.key_table,),
    )
    is_new = not (version or mark or objects)
    is_unmarked = not mark and version > 0 and has_key_table  # as release 0.1.0 wrote them
    if not (is_new or is_unmarked or mark == kind.application_id):
        raise UserError(path, f"is not {kind.name}", "Name another file, or move it away")
    copy = _copy_path(path, kind.version)
    way_back = f", or go back to {copy}, its copy from before the upgrade" if copy.exists() else ""
    require_known(path, version, kind.version, way_back)
    return version


def _copy_path(path: Path, version: int) -> Path:
    return path.with_name(f"{path.name}.version-{version}")  # deploy/release.sh looks for these


@contextmanager
def _copy_kept(db: sqlite3.Connection, path: Path, kind: DatabaseFormat) -> Iterator[None]:
    """A transaction that begins by copying the file. If it fails, no copy is left."""
    with ExitStack() as undo:
        with transaction(db):
            if (version := version_of(db, path, kind)) < kind.version:
                copy = _copy_path(path, version)
                draft = copy.with_name(f".{copy.name}.part")
                for each in draft, copy:
                    each.unlink(missing_ok=True)
                    undo.callback(each.unlink, missing_ok=True)
                draft.touch(path.stat().st_mode & 0o777)
                with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(draft)) as new:
                    new.execute("PRAGMA journal_mode = OFF")
                    old.backup(new)
                put_in_place(draft, copy)
            yield
        undo.pop_all()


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
            db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = {WAL_BYTES}")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline_s:
                raise
            time.sleep(0.01)


def require_intact(db: sqlite3.Connection, path: Path, with_indexes: bool = False) -> None:
    """Reads every page. To compare each index with its table takes several times longer."""
    [(result,)] = db.execute(f"PRAGMA {'integrity' if with_indexes else 'quick'}_check(1)")
    if result != "ok":
        raise DamagedDatabase(path, f"is damaged ({result.splitlines()[-1]})", _RESTORE)


def explain(path: Path | str, error: sqlite3.Error) -> UserError:
    if _code(error) in _DAMAGED:
        return DamagedDatabase(path, f"is damaged ({error})", _RESTORE)
    return UserError(path, str(error), "Check the disk's free space and the folder's permissions")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
