"""Where the centre's database is: the path of a file, or a PostgreSQL URL."""

import re
from pathlib import Path

from central_hub.centre.store.database import Database
from roadside.errors import UserError

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def is_url(address: str | Path) -> bool:
    return bool(_URL.match(str(address)))


def open_centre(address: str | Path, create: bool = False) -> Database:
    """Migrated as needed. Only `create` makes a missing file, or fills an empty database."""
    if not (url := _URL.match(str(address))):
        if not (create or Path(address).exists()):
            raise UserError(address, "does not exist", "Check the path, or run `passby collect`")
        from central_hub.centre.store.copy import FileDatabase  # `is_url` must load quickly

        return FileDatabase(Path(address))
    if url[1] not in ("postgresql", "postgres"):
        raise UserError(url[0], "is not known", "Name a file, or begin with postgresql://")
    try:
        from central_hub.centre.store.postgres import PostgresDatabase
    except ImportError as error:
        remedy = 'Install the extra: pip install "passby[postgres]"'
        raise UserError("PostgreSQL", "needs the package psycopg", remedy) from error
    return PostgresDatabase(str(address), create)
