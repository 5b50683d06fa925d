"""Reads the whole store at the start, and then daily, to find damage that no query has met."""

import sqlite3
from contextlib import closing

from central_hub.hub import Hub
from central_hub.store.database import open_store, store_path
from roadside.storage.database import require_intact

_EVERY_S = 86_400.0
_STEPS = 100_000  # of SQLite's virtual machine, between looks at `stop`: some milliseconds


def run(hub: Hub) -> None:
    while not hub.stop.is_set():
        with closing(open_store(hub.site)) as db:
            db.set_progress_handler(hub.stop.is_set, _STEPS)
            try:
                require_intact(db, store_path(hub.site))
            except sqlite3.OperationalError:
                if not hub.stop.is_set():
                    raise
        hub.store_checked.set()
        hub.stop.wait(_EVERY_S)
