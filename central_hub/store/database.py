"""The hub's one SQLite file."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from roadside.errors import UserError
from roadside.mqtt.outbox import Outbox
from roadside.site import Site
from roadside.storage.database import (
    DamagedDatabase,
    DatabaseFormat,
    explain,
    open_database,
    require_intact,
    transaction,
)
from roadside.storage.files import put_in_place
from roadside.system.service import sole_copy

__all__ = ["SITE_OUTBOX", "UPLINK_OUTBOX", "open_store", "store_path", "transaction"]

SITE_OUTBOX = Outbox("site_outbox", limit=100_000)
UPLINK_OUTBOX = Outbox("uplink_outbox", limit=1_000_000)  # over a month at 20,000 vehicles a day
_LEAST_BYTES = 512  # SQLite's smallest page
_SUBJECTS = sorted((Path(__file__).parent / "schema").glob("*.sql"))
_SCHEMA = "\n".join(subject.read_text(encoding="utf-8") for subject in _SUBJECTS)
_SCHEMA += SITE_OUTBOX.schema + UPLINK_OUTBOX.schema
_KEEP_LAYOUTS = """
CREATE TABLE layouts (
    from_s INTEGER PRIMARY KEY, layout TEXT, fusion INTEGER NOT NULL, kept_change INTEGER NOT NULL
);
INSERT INTO layouts VALUES (-9007199254740992, NULL, 1, 0);
ALTER TABLE spans ADD COLUMN kept_seq INTEGER;
"""
# The starter knew only light and heavy, so the first finer label shows that a site was taught.
_KEEP_CLASSING = """
CREATE TABLE checks (lesson TEXT PRIMARY KEY, passed INTEGER NOT NULL);
CREATE TABLE first_starter (until_s REAL);
INSERT INTO first_starter SELECT coalesce(
    (SELECT min(time_s) FROM vehicles WHERE label NOT IN ('light', 'heavy', 'unknown')),
    (SELECT max(time_s) + 0.001 FROM vehicles)
);
"""
_TEACH_COUNTING = """
CREATE TABLE lesson_times (
    lesson TEXT NOT NULL, node TEXT NOT NULL, passed_s TEXT NOT NULL, PRIMARY KEY (lesson, node)
);
"""
_KEEP_QUEUES = """
ALTER TABLE listening ADD COLUMN queue INTEGER NOT NULL DEFAULT 0;
CREATE INDEX listening_queues ON listening (seq) WHERE queue;
"""
_KEEP_COUNT_CHECKS = """
CREATE TABLE count_checks (
    time_s REAL PRIMARY KEY, lesson TEXT NOT NULL, tallied INTEGER NOT NULL, estimated REAL NOT NULL
);
"""
_KEEP_OUTCOMES = """
ALTER TABLE lessons ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE lessons ADD COLUMN time_s REAL;
ALTER TABLE lessons ADD COLUMN taps INTEGER;
ALTER TABLE lessons ADD COLUMN digest TEXT;
UPDATE lessons SET refused = 1 WHERE withdrawn
    AND latest_tally IN (SELECT tally FROM tally_standings WHERE standing = 'refused');
CREATE TABLE lesson_outcomes (
    lesson TEXT NOT NULL, node TEXT NOT NULL, outcome TEXT NOT NULL, PRIMARY KEY (lesson, node)
);
INSERT OR REPLACE INTO lesson_outcomes SELECT json_extract(value, '$.lesson'), node, value
    FROM node_progress, json_each(payload) WHERE key IN ('serving', 'outcome') AND type = 'object';
"""
_KEEP_DEAFNESS = """
ALTER TABLE spans ADD COLUMN deaf TEXT;
CREATE INDEX spans_deaf ON spans (start_s) WHERE deaf != '';
"""
_SUM_BINS = """
ALTER TABLE bins ADD COLUMN queue_share REAL;
ALTER TABLE bins ADD COLUMN estimate INTEGER;
ALTER TABLE bins ADD COLUMN crowded INTEGER;
UPDATE bins SET queue_share = json_extract(payload, '$.queue_share'),
    estimate = json_extract(payload, '$.estimate.count'),
    crowded = json_extract(payload, '$.crowded');
"""
_KEEP_GUESSED_BOOTS = """
CREATE TABLE guessed_boots (node TEXT NOT NULL, boot TEXT NOT NULL, PRIMARY KEY (node, boot));
"""
STORE_FORMAT = DatabaseFormat(
    "a hub's store",
    "votes",
    _SCHEMA,
    steps=(
        _KEEP_LAYOUTS,
        _KEEP_CLASSING,
        _TEACH_COUNTING,
        _KEEP_QUEUES,
        _KEEP_COUNT_CHECKS,
        _KEEP_OUTCOMES,
        _KEEP_DEAFNESS,
        _SUM_BINS,
        _KEEP_GUESSED_BOOTS,
    ),
)


def store_path(site: Site) -> Path:
    return site.state_dir / f"{site.id}.db"


def hub_lock(site: Site) -> AbstractContextManager[None]:
    return sole_copy(store_path(site).with_suffix(".lock"), f"the hub of {site.id}")


def open_store(site: Site, create: bool = True, has_hub_lock: bool = False) -> sqlite3.Connection:
    """A connection for one thread. Each commit is flushed, since nodes forget what is stored."""
    path = store_path(site)
    if not path.exists():
        if not create:
            raise UserError(path, "does not exist", "Run `passby hub` first, or check state_dir")
        _create(path.resolve())
    if path.stat().st_size < _LEAST_BYTES:  # SQLite would take it for a new file
        raise _damaged(site, "is damaged (the file is empty)")
    try:
        db = open_database(
            path, STORE_FORMAT, nullcontext if has_hub_lock else lambda: _no_older_hub(site)
        )
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA wal_autocheckpoint = 0")  # see roadside.storage.checkpoints
        if _damage_mark(site).exists():
            require_intact(db, path, with_indexes=True)
            _damage_mark(site).unlink(missing_ok=True)
    except (sqlite3.DatabaseError, DamagedDatabase) as error:
        raise as_store_fault(site, error) from error
    return db


def mark_damaged(site: Site) -> None:
    """From now on the store is refused until it passes a check, since its counts may be false."""
    with suppress(OSError):  # the disk may be failing altogether
        _damage_mark(site).touch()


def as_store_fault(site: Site, error: sqlite3.Error | UserError) -> UserError:
    fault = explain(store_path(site), error) if isinstance(error, sqlite3.Error) else error
    if isinstance(fault, DamagedDatabase):
        return _damaged(site, fault.cause)
    return fault


def _damaged(site: Site, cause: str) -> DamagedDatabase:
    remedy = "Restore a backup with `passby restore SITE.toml`, or move it away to start anew"
    return DamagedDatabase(store_path(site), cause, remedy)


def _damage_mark(site: Site) -> Path:
    return store_path(site).with_suffix(".damaged")


def _create(path: Path) -> None:
    """Under another name, so that a store is never empty unless it is damaged."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not path.exists():  # another connection may have come first
            draft = path.with_name(f".{path.name}.new")
            open_database(draft, STORE_FORMAT).close()
            for suffix in "-wal", "-shm":  # of a store that was moved away
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            put_in_place(draft, path)
    finally:
        os.close(folder)


@contextmanager
def _no_older_hub(site: Site) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(hub_lock(site))
        except UserError:
            cause = "has an older format, and a running hub or command still uses it"
            remedy = "Restart the hub with this release, and try again when it has started"
            raise UserError(store_path(site), cause, remedy) from None
        yield
