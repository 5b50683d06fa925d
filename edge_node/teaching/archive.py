"""What a node can be taught from: the packed band energies of its recent passes and of every
labelled one, and the gate's recent candidates. No audio."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path

from edge_node.detection.counting_rule import ScoredCandidate, Traits
from roadside.messages.teaching import Energies
from roadside.storage.database import DatabaseFormat, open_database, transaction

FLUSH_S = 300.0  # limits wear on the SD card; a power cut loses only some examples
_MAX_WAITING = 64
_CANDIDATES_A_PASS = 4  # as many are kept for each pass that is
_SCHEMA = """
CREATE TABLE IF NOT EXISTS recent (
    seq INTEGER PRIMARY KEY, vote TEXT NOT NULL UNIQUE, energies BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS labelled (vote TEXT PRIMARY KEY, energies BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS candidates (
    seq INTEGER PRIMARY KEY, time_s REAL, margin REAL, quieter REAL, unlike REAL, beside REAL
);
"""
_KEEP_CANDIDATES = """
CREATE TABLE candidates (
    seq INTEGER PRIMARY KEY, time_s REAL, margin REAL, quieter REAL, unlike REAL, beside REAL
);
"""
PASSES_FORMAT = DatabaseFormat("a node's passes", "labelled", _SCHEMA, steps=(_KEEP_CANDIDATES,))


def archive_path(folder: Path) -> Path:
    return folder / "passes.db"


class Archive:
    def __init__(self, folder: Path, keep_passes: int = 0) -> None:
        self._db = open_database(archive_path(folder), PASSES_FORMAT)
        self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64;")
        self._keep_passes = keep_passes
        self._waiting: dict[str, bytes] = {}
        self._candidates: list[tuple[float, ...]] = []
        self._flushed_s = time.monotonic()

    def add(self, vote: str, packed: bytes) -> None:
        self._waiting[vote] = packed

    def add_candidate(self, epoch_s: float, candidate: ScoredCandidate) -> None:
        self._candidates.append((epoch_s, candidate.margin, *candidate.traits))

    def candidates(self, start_s: float, end_s: float) -> list[ScoredCandidate]:
        rows = self._db.execute(
            "SELECT * FROM candidates WHERE time_s BETWEEN ? AND ?", (start_s, end_s)
        )
        return [ScoredCandidate(time_s, margin, Traits(*rest)) for _, time_s, margin, *rest in rows]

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
        candidates, self._candidates = self._candidates, []
        if not (waiting or candidates):
            return
        with transaction(self._db):
            self._db.executemany(
                "INSERT OR IGNORE INTO recent (vote, energies) VALUES (?, ?)", waiting.items()
            )
            self._db.execute(
                "DELETE FROM recent WHERE seq <= (SELECT max(seq) FROM recent) - ?",
                (self._keep_passes,),
            )
            self._db.executemany("INSERT INTO candidates VALUES (NULL, ?, ?, ?, ?, ?)", candidates)
            self._db.execute(
                "DELETE FROM candidates WHERE seq <= (SELECT max(seq) FROM candidates) - ?",
                (_CANDIDATES_A_PASS * self._keep_passes,),
            )
