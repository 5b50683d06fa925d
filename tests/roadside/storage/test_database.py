import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from roadside.errors import UserError
from roadside.storage.database import DatabaseFormat, open_database, transaction


def add_c(db):
    with transaction(db):
        db.execute("UPDATE notes SET text = text || 'c'")


ADD_B = """
-- A comment; a string and a trigger hold semicolons too.
UPDATE notes SET text = text || ';b';
CREATE TRIGGER kept BEFORE DELETE ON notes BEGIN SELECT RAISE(ABORT, 'no'); END;
ALTER TABLE notes ADD COLUMN author TEXT;  -- the end
"""
FIRST = DatabaseFormat(
    "notes", "notes", "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a')"
)
SECOND = replace(FIRST, steps=(ADD_B,))
THIRD = replace(FIRST, steps=(ADD_B, add_c))


def opened(path, kind):
    with closing(open_database(path, kind)) as db:
        assert db.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
        return db.execute("SELECT user_version, text FROM pragma_user_version, notes").fetchall()


@pytest.fixture
def path(tmp_path):
    assert opened(tmp_path / "notes.db", FIRST) == [(1, "a")]
    return tmp_path / "notes.db"


def test_a_new_file_has_the_latest_version_and_takes_no_step(tmp_path):
    assert opened(tmp_path / "new.db", THIRD) == [(3, "a")]


def test_steps_run_in_order_and_once(path):
    assert opened(path, THIRD) == opened(path, THIRD) == [(3, "a;bc")]


def test_only_the_missing_steps_run(path):
    assert opened(path, SECOND) == [(2, "a;b")]
    assert opened(path, THIRD) == [(3, "a;bc")]


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("DROP TABLE missing", UserError),
        ("UPDATE notes SET text = 'unfinished", UserError),
        (lambda db: 1 / 0, ZeroDivisionError),
    ],
)
def test_a_failing_step_leaves_the_file_as_it_was(path, step, error):
    before = path.read_bytes()
    with pytest.raises(error, match=r"report this fault|division"):
        open_database(path, replace(FIRST, steps=(ADD_B, add_c, step)))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    assert opened(path, THIRD) == [(3, "a;bc")]


def test_a_newer_version_is_refused_untouched(path):
    opened(path, THIRD)
    before = path.read_bytes()
    with pytest.raises(UserError, match=r"version 3, newer than 2\. Upgrade passby"):
        open_database(path, SECOND)
    assert path.read_bytes() == before


@pytest.mark.parametrize("version", [0, 1, 2])
def test_another_kind_of_database_is_refused_untouched(tmp_path, version):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"CREATE TABLE other (text); PRAGMA user_version = {version}")
    before = path.read_bytes()
    with pytest.raises(UserError, match="is not notes"):
        open_database(path, SECOND)
    assert path.read_bytes() == before


def test_many_may_make_or_migrate_a_file_at_once(tmp_path):
    start = threading.Barrier(6)

    def open_together(path, kind):
        start.wait()
        return opened(path, kind)

    with ThreadPoolExecutor(6) as threads:
        for attempt in range(10):
            paths = [tmp_path / f"{attempt}.db"] * 6
            for kind, rows in (FIRST, [(1, "a")]), (THIRD, [(3, "a;bc")]):
                assert list(threads.map(open_together, paths, [kind] * 6)) == [rows] * 6


def test_a_migration_leaves_a_copy_that_the_older_release_opens_and_names(path):
    with closing(open_database(path, FIRST)) as db:
        db.execute("UPDATE notes SET text = 'as yet only in the log'")
        opened(path, SECOND)
    with pytest.raises(UserError, match=r"go back to .*notes\.db\.version-1"):
        open_database(path, FIRST)
    assert opened(path.with_name("notes.db.version-1"), FIRST) == [(1, "as yet only in the log")]


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE notes (text)",
        "CREATE TABLE notes (text); PRAGMA user_version = 1; PRAGMA application_id = 7",
        "CREATE TABLE other (text); PRAGMA user_version = 50",
        "PRAGMA application_id = 7",
    ],
)
def test_a_strangers_file_is_refused_even_with_a_table_of_our_name(tmp_path, script):
    with closing(sqlite3.connect(path := tmp_path / "other.db")) as db:
        db.executescript(script)
    before = path.read_bytes()
    with pytest.raises(UserError, match="is not notes"):
        open_database(path, FIRST)
    assert path.read_bytes() == before
