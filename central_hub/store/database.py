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
STORE_FORMAT = DatabaseFormat("a hub's store", "votes", _SCHEMA, steps=())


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
