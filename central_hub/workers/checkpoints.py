"""Merges the store's write-ahead log whenever it has grown. No other connection does."""

from contextlib import closing
from pathlib import Path

from central_hub.hub import Hub
from central_hub.store.database import open_store, store_path
from roadside.storage.checkpoints import merge_log
from roadside.storage.database import WAL_BYTES

_LOOK_S = 1.0


def run(hub: Hub) -> None:
    log_file = Path(f"{store_path(hub.site).resolve()}-wal")
    with closing(open_store(hub.site)) as second:
        while not hub.stop.wait(_LOOK_S):
            if log_file.stat().st_size > WAL_BYTES:
                merge_log(hub.db, second)
