"""A vehicle updater on a real store that is thrown away afterwards."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from central_hub.store.database import open_store
from central_hub.workers.counting import VehicleUpdater
from roadside.site import Site


@contextmanager
def scratch_updater(site: Site) -> Iterator[tuple[sqlite3.Connection, VehicleUpdater]]:
    with tempfile.TemporaryDirectory() as folder:
        site = site.model_copy(update={"state_dir": Path(folder)})
        with closing(open_store(site)) as db:
            yield db, VehicleUpdater(site, db)
