"""Backing up the store while the hub runs, and restoring it."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from central_hub.store.database import STORE_FORMAT, hub_lock, open_store, store_path
from roadside.errors import UserError
from roadside.site import Site
from roadside.storage.database import explain, migrate, require_intact, version_of
from roadside.storage.files import put_in_place
from roadside.system.service import sole_copy

_SPARE_BYTES = 500_000_000  # a copy must leave the hub room to go on counting


def backup_dir(site: Site) -> Path:
    return site.hub.backup_dir or site.state_dir / "backups"


def backups_of(site: Site) -> dict[int, Path]:
    """Oldest first. They are numbered, since a hub's clock may be wrong."""
    paths = backup_dir(site).glob(f"{site.id}@[0-9][0-9][0-9][0-9][0-9][0-9]-*.db")
    return dict(sorted((int(path.name[len(site.id) + 1 :][:6]), path) for path in paths))


def back_up_in_turn(site: Site) -> Path:
    """Add a backup to the site's backup folder. Only then are the oldest deleted."""
    number = max(backups_of(site), default=0) + 1
    path = backup_dir(site) / f"{site.id}@{number:06}-{_stamp()}.db"
    back_up(site, path)
    for old in list(backups_of(site).values())[: -site.hub.keep_backups]:
        old.unlink()
    return path


def back_up(site: Site, path: Path) -> None:
    """A consistent snapshot. The hub can write meanwhile."""
    if path.exists():
        raise UserError(path, "already exists", "Name a new file")
    with closing(open_store(site, create=False)) as db, _draft_in(path.parent, site) as draft:
        with _copy(db, store_path(site), draft) as copy:
            copy.execute("CREATE TABLE IF NOT EXISTS backup_of AS SELECT ? AS site", (site.id,))
        put_in_place(draft, path)


def restore(site: Site, backup: Path) -> Path | None:
    """Returns the new path of the replaced store, if there was one."""
    store = store_path(site)
    backup.open("rb").close()
    if store.exists() and store.samefile(backup):
        raise UserError(backup, "is the store itself", "Name a backup")
    with (
        hub_lock(site),
        _draft_in(store.parent, site) as draft,
    ):
        # With no log beside it the file is whole, and may be in a read-only folder.
        mode = "mode=ro" if Path(f"{backup}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{backup.absolute().as_uri()}?{mode}", uri=True)) as db:
            _check_origin(db, backup, site)
            with _copy(db, backup, draft) as copy:
                copy.execute("DROP TABLE IF EXISTS backup_of")
                migrate(copy, backup, STORE_FORMAT)
                _advance_cursors(copy)
        if os.geteuid() == 0:  # under sudo, the hub's own user must still be able to write
            owner = store.parent.stat()
            for path in draft, store.with_suffix(".lock"), _backup_lock(site):
                os.chown(path, owner.st_uid, owner.st_gid)
        aside = _set_aside(store)
        put_in_place(draft, store)
    return aside


def _check_origin(db: sqlite3.Connection, backup: Path, site: Site) -> None:
    try:
        if not version_of(db, backup, STORE_FORMAT):
            raise UserError(backup, "is not a backup of a hub's store", "Name another")
        marked = db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'backup_of'").fetchall()
        [(origin,)] = db.execute("SELECT * FROM backup_of") if marked else [[site.id]]
    except sqlite3.DatabaseError as error:
        raise UserError(backup, f"is damaged or not a backup ({error})", "Name another") from error
    if origin != site.id:
        raise UserError(backup, f"is of site {origin!r}, not {site.id!r}", "Name another")


def _advance_cursors(db: sqlite3.Connection) -> None:
    """Subscribers hold cursors from after the backup. New changes must be numbered above them."""
    for table in "vehicles", "bins":
        db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, time.time_ns() // 10**6))


def _set_aside(store: Path) -> Path | None:
    """By a hard link, so that the store is complete under one name at every moment."""
    aside = None
    if store.exists():
        aside = store.with_name(f"{store.stem}@replaced-{_stamp()}-{os.urandom(2).hex()}.db")
        aside.hardlink_to(store)
        if Path(f"{store}-wal").exists():
            Path(f"{aside}-wal").hardlink_to(f"{store}-wal")
    for suffix in "-wal", "-shm":
        Path(f"{store}{suffix}").unlink(missing_ok=True)
    return aside


@contextmanager
def _draft_in(folder: Path, site: Site) -> Iterator[Path]:
    """One name, so that power cuts leave one unfinished copy at most."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{site.id}.part"
    # Nothing is locked in `folder`, which may be a network share. By flock(2), NFS refuses a lock
    # through a read-only descriptor, and SMB refuses writes through any but the locked one.
    with sole_copy(_backup_lock(site), f"a backup of {site.id}"):
        draft.write_bytes(b"")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _copy(db: sqlite3.Connection, source: Path, draft: Path) -> Iterator[sqlite3.Connection]:
    """A checked copy, in a single file."""
    needed = source.stat().st_size + _SPARE_BYTES
    if shutil.disk_usage(draft.parent).free < needed:
        cause = f"has less than the {needed / 1e6:,.0f} MB that a copy of the store needs"
        raise UserError(draft.parent, cause, "Free some space, or use another disk")
    try:
        unlocked = f"{draft.absolute().as_uri()}?vfs=unix-none"
        with closing(sqlite3.connect(unlocked, isolation_level=None, uri=True)) as copy:
            copy.execute("PRAGMA locking_mode = EXCLUSIVE")  # so WAL mode needs no shared memory
            copy.execute("PRAGMA journal_mode = OFF")
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = OFF")  # it has inherited the source's WAL mode
            require_intact(copy, source)
            yield copy
    except sqlite3.DatabaseError as error:
        raise explain(source, error) from error


def _backup_lock(site: Site) -> Path:
    return site.state_dir / f"{site.id}@backup.lock"


def _stamp() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
