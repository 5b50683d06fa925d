"""The centre's copy in an SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from central_hub.centre.store.database import Database, DatabaseFault, Rows
from central_hub.centre.store.views import Dialect, create_views
from roadside.storage.database import DatabaseFormat, explain, open_database, transaction

_SQLITE = Dialect(
    now_s="(julianday('now') - 2440587.5) * 86400",
    time="strftime('%Y-%m-%dT%H:%M:%fZ', {}, 'unixepoch')",
    time_field="json_extract(payload, '$.{path}')",
    field="json_extract(payload, '$.{path}')",
    members="json_each(payload, '$.{path}')",
)


def _sql(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


_TYPED = _sql("copy_typed.sql") + _sql("sites.sql") + create_views(_SQLITE)
COPY_FORMAT = DatabaseFormat("a centre's copy", "records", _sql("copy.sql") + _TYPED, (_TYPED,))


def open_copy(path: Path) -> sqlite3.Connection:
    return open_database(path, COPY_FORMAT)


class FileDatabase(Database):
    NOW_S = _SQLITE.now_s

    def __init__(self, path: Path) -> None:
        self.name, self._path, self._db = str(path), path, open_copy(path)

    def query(self, sql: str, *values: object) -> Rows:
        with self._explaining():
            return self._db.execute(sql, values).fetchall()

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]], then: str) -> None:
        marks = ", ".join("?" for _ in columns.split(","))
        self._db.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks}) {then}", rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explaining(), transaction(self._db):
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.query("BEGIN")
        with self._db:
            yield

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise DatabaseFault(*explain(self._path, error).args) from error
