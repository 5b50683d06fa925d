"""The packed band energies of a node's recent passes, and of every labelled one. No audio."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path

from roadside.messages.teaching import Energies
from roadside.storage.database import DatabaseFormat, open_database, transaction

FLUSH_S = 300.0  # limits wear on the SD card; a power cut loses only some examples
_MAX_WAITING = 64
_SCHEMA = """
CREATE TABLE IF NOT EXISTS recent (
    seq INTEGER PRIMARY KEY, vote TEXT NOT NULL UNIQUE, energies BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS labelled (vote TEXT PRIMARY KEY, energies BLOB NOT NULL);
"""
PASSES_FORMAT = DatabaseFormat("a node's passes", "labelled", _SCHEMA, steps=())


def archive_path(folder: Path) -> Path:
    return folder / "passes.db"


class Archive:
    def __init__(self, folder: Path, keep_passes: int = 0) -> None:
        self._db = open_database(archive_path(folder), PASSES_FORMAT)
        self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64;")
        self._keep_passes = keep_passes
        self._waiting: dict[str, bytes] = {}
        self._flushed_s = time.monotonic()

    def add(self, vote: str, packed: bytes) -> None:
        self._waiting[vote] = packed

    def flush_if_due(self) -> None:
        if len(self._waiting) >= _MAX_WAITING or time.monotonic() > self._flushed_s + FLUSH_S:
            self._flush()

    def keep(self, votes: Collection[str]) -> set[str]:
        """Keep these permanently, whatever the quota. Returns those that are missing."""
        self._flush()
        with transaction(self._db):
            self._db.executemany(
                "INSERT OR IGNORE INTO labelled SELECT vote, energies FROM recent WHERE vote = ?",
                ((vote,) for vote in votes),
            )
        return set(votes) - {vote for (vote,) in self._db.execute("SELECT vote FROM labelled")}

    def restore(self, energies: Energies) -> None:
        with transaction(self._db):
            rows = (row for row in energies.items() if row[1])
            self._db.executemany("INSERT OR IGNORE INTO labelled VALUES (?, ?)", rows)

    def read(self, votes: Iterable[str]) -> Energies:
        """The energies of each vote that was kept, and None for any other."""
        query = "SELECT max(energies) FROM labelled WHERE vote = ?"
        return {vote: self._db.execute(query, (vote,)).fetchone()[0] for vote in votes}

    def close(self) -> None:
        try:
            self._flush()
        finally:
            self._db.close()

    def _flush(self) -> None:
        waiting, self._waiting, self._flushed_s = self._waiting, {}, time.monotonic()
        if not waiting:
            return
        with transaction(self._db):
            self._db.executemany(
                "INSERT OR IGNORE INTO recent (vote, energies) VALUES (?, ?)", waiting.items()
            )
            self._db.execute(
                "DELETE FROM recent WHERE seq <= (SELECT max(seq) FROM recent) - ?",
                (self._keep_passes,),
            )
