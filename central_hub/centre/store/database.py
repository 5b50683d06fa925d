"""What the centre's queries need of a database. They are written once, with `?` for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

from roadside.errors import UserError

Rows = list[tuple[Any, ...]]


class DatabaseFault(UserError):
    """The database cannot be used just now. A new connection may work."""


class Database(ABC):
    """One connection, for one thread. Outside `transaction`, each statement commits by itself."""

    NOW_S: str  # SQL for the database's own clock, which is the same for every collector
    name: str  # for messages; it holds no password

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def query(self, sql: str, *values: object) -> Rows:
        """Run any statement, and give its rows."""

    @abstractmethod
    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]], then: str) -> None:
        """Within a transaction, insert many rows. `then` is the ON CONFLICT clause."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[object]:
        """Queries within it see the database as it was at one moment."""

    @abstractmethod
    def close(self) -> None: ...

    def value(self, sql: str, *values: object) -> Any:
        """The first value of the first row, or None."""
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None
