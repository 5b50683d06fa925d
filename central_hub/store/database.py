"""The hub's one SQLite file."""

import sqlite3
from pathlib import Path

from roadside.errors import UserError
from roadside.mqtt.outbox import Outbox
from roadside.site import Site
from roadside.storage.database import DatabaseFormat, open_database, transaction

__all__ = ["SITE_OUTBOX", "UPLINK_OUTBOX", "open_store", "store_path", "transaction"]

SITE_OUTBOX = Outbox("site_outbox", limit=100_000)
UPLINK_OUTBOX = Outbox("uplink_outbox", limit=1_000_000)  # over a month at 20,000 vehicles a day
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
STORE_FORMAT = DatabaseFormat("a hub's store", "votes", _SCHEMA, steps=(_KEEP_LAYOUTS,))


def store_path(site: Site) -> Path:
    return site.state_dir / f"{site.id}.db"


def open_store(site: Site, create: bool = True) -> sqlite3.Connection:
    """A connection for one thread. Each commit is flushed, since nodes forget what is stored."""
    path = store_path(site)
    if not (create or path.exists()):
        raise UserError(path, "does not exist", "Run `passby hub` first, or check state_dir")
    db = open_database(path, STORE_FORMAT)
    db.execute("PRAGMA synchronous = FULL")
    return db
