"""The centre's copy in PostgreSQL."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from central_hub.centre.store.database import Database, DatabaseFault, Rows
from central_hub.centre.store.views import Dialect, create_views
from roadside.errors import UserError
from roadside.storage.versions import require_known

_POSTGRES = Dialect(
    now_s="extract(epoch FROM statement_timestamp())::float8",
    time="to_timestamp({})",
    time_field="(payload::json #>> '{{{steps}}}')::timestamptz",
    field="(payload::json #>> '{{{steps}}}')::{type}",
    members="json_each_text(payload::json #> '{{{steps}}}')",
)
_FILES = [Path(__file__).with_name(name) for name in ("postgres.sql", "sites.sql")]
# Each raises the version by one, and the first makes the tables. Never edit a released one.
STEPS = ("".join(file.read_text(encoding="utf-8") for file in _FILES) + create_views(_POSTGRES),)
_MIGRATION_LOCK = int.from_bytes(b"passby")
# Without these, a server that has lost power is noticed only after many minutes.
_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
# A collector that hangs must not keep the rows of its sites locked.
_SESSION = "SET idle_in_transaction_session_timeout = '60s'; SET jit = off"


class PostgresDatabase(Database):
    NOW_S = _POSTGRES.now_s

    def __init__(self, url: str, create: bool) -> None:
        self.name = re.sub(r"//.*@", "//", url).partition("?")[0]
        try:
            settings = _DEFAULTS | {"application_name": "passby"} | conninfo_to_dict(url)
            if "@" in str(settings.get("host")) + str(settings.get("dbname")):
                raise ValueError("part of the password has been taken for another part")
            [int(port) for port in str(settings.get("port", "")).split(",") if port]
        except (psycopg.Error, ValueError):  # their words may quote the password
            remedy = "Write postgresql://USER@HOST:PORT/DATABASE, with any password in ~/.pgpass"
            raise UserError("postgresql://", "is not followed by a valid URL", remedy) from None
        with self._explaining():
            self._db = psycopg.connect(autocommit=True, **settings)  # type: ignore[arg-type]
        try:
            with self._explaining():
                self._db.execute(_SESSION)
                self._migrate(create)
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, *values: object) -> Rows:
        with self._explaining():
            cursor = self._db.execute(sql.replace("?", "%s"), values or None, binary=True)
            return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]], then: str) -> None:
        """COPY is much quicker than INSERT, but has no ON CONFLICT. So a table stands between."""
        incoming = f"incoming_{table}"
        self._db.execute(
            f"CREATE TEMPORARY TABLE IF NOT EXISTS {incoming} ON COMMIT DELETE ROWS"
            f" AS SELECT {columns} FROM {table} WITH NO DATA"
        )
        with self._db.cursor().copy(f"COPY {incoming} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self._db.execute(f"INSERT INTO {table} ({columns}) SELECT * FROM {incoming} {then}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explaining(), self._db.transaction():
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self.transaction():
            self._db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield

    def close(self) -> None:
        self._db.close()

    def _migrate(self, create: bool) -> None:
        if not ((version := self._version()) or create):
            raise UserError(
                self.name, "has no tables of passby", "Check the URL, or run `passby collect`"
            )
        if version < len(STEPS):
            # Locked before the transaction begins, so that it sees what another collector made.
            self.query("SELECT 1 FROM pg_advisory_lock(?)", _MIGRATION_LOCK)
            with self._db.transaction():
                for step in STEPS[self._version() :]:
                    self._db.execute(step)
                self.query("UPDATE passby_format SET version = ?", len(STEPS))
            self.query("SELECT pg_advisory_unlock(?)", _MIGRATION_LOCK)

    def _version(self) -> int:
        if self.value("SELECT to_regclass('passby_format') IS NULL"):
            return 0
        version = self.value("SELECT version FROM passby_format")
        require_known(self.name, version, len(STEPS))
        return version

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0].removeprefix("connection failed: ")
            match error:
                case psycopg.errors.DuplicateTable():
                    remedy = "Give passby a database of its own"
                case psycopg.errors.InsufficientPrivilege():
                    remedy = "Log in as the database's owner"
                case _:
                    remedy = "Check that PostgreSQL runs and has free disk, and check the URL"
            raise DatabaseFault(self.name, " ".join(cause.split()), remedy) from error
