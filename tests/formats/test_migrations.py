"""Every kind of database, migrated from release 0.1.0."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from central_hub.centre.store.copy import COPY_FORMAT
from central_hub.store.database import STORE_FORMAT
from edge_node.delivery.vote_sender import OUTBOX_FORMAT
from edge_node.teaching.archive import PASSES_FORMAT
from passby.offline.survey.store import SURVEY_FORMAT
from roadside.errors import UserError
from roadside.storage.database import migrate, open_database
from tests.formats.stored import rows_in, write_database

KINDS = {
    "store": STORE_FORMAT,
    "outbox": OUTBOX_FORMAT,
    "passes": PASSES_FORMAT,
    "survey": SURVEY_FORMAT,
    "centre": COPY_FORMAT,
}
MARKS = {
    "store": {819411609},
    "outbox": {1424867183},
    "passes": {1682999779},
    "survey": {1538397688},
    "centre": {1452832001},
}
# The tables and "table.column"s whose content a step changes on purpose. Test such a step itself.
REWRITTEN = {dump: set() for dump in KINDS}

each_kind = pytest.mark.parametrize("dump", KINDS)


def schema_of(path, kind):
    """Each definition as words, whatever its comments, spacing and quoting of names."""
    token = re.compile(r"--[^\n]*|('[^']*'|\w+|[^\s\"])")
    with closing(open_database(path, kind)) as db:
        rows = db.execute("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL").fetchall()
    return {name: " ".join(filter(None, token.findall(sql))) for name, sql in rows}


def new_and_migrated(folder, dump, kind):
    old = write_database(folder / "old.db", dump)
    return schema_of(folder / "new.db", kind), schema_of(old, kind)


@each_kind
def test_a_migrated_database_has_the_schema_of_a_new_one(tmp_path, dump):
    new, migrated = new_and_migrated(tmp_path, dump, KINDS[dump])
    assert new == migrated, f"Append a step to the format of {KINDS[dump].name}"


def test_a_change_of_schema_is_noticed_until_it_has_its_step(tmp_path):
    stored = rows_in("passes", "SELECT sql FROM sqlite_schema WHERE sql NOT NULL")
    schema = ";".join(sql for (sql,) in stored)
    schema = schema.replace("NOT NULL\n)", "NOT NULL,\n at_s REAL  -- when\n)")
    changed = replace(PASSES_FORMAT, schema=schema, steps=())
    new, migrated = new_and_migrated(tmp_path / "without", "passes", changed)
    assert new != migrated
    changed = replace(changed, steps=("ALTER TABLE recent ADD COLUMN at_s REAL",))
    new, migrated = new_and_migrated(tmp_path / "with", "passes", changed)
    assert new == migrated


@each_kind
def test_no_step_commits_by_itself(tmp_path, dump):
    path, statements = write_database(tmp_path / "old.db", dump), []
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.set_trace_callback(statements.append)
        migrate(db, path, replace(KINDS[dump], steps=(*KINDS[dump].steps, "SELECT 1")))
    assert [at for at, sql in enumerate(statements, 1) if sql == "COMMIT"] == [len(statements)]


@each_kind
def test_a_migration_keeps_every_row(tmp_path, dump):
    tables = {
        name for (name,) in rows_in(dump, "SELECT name FROM sqlite_schema WHERE type='table'")
    }
    with closing(open_database(write_database(tmp_path / "old.db", dump), KINDS[dump])) as db:
        for table in tables - REWRITTEN[dump]:
            names = rows_in(dump, f"SELECT name FROM pragma_table_info('{table}')")
            kept = [f'"{name}"' for (name,) in names if f"{table}.{name}" not in REWRITTEN[dump]]
            query = f"SELECT {', '.join(f'{table}.{name}' for name in kept)} FROM {table}"
            stored = set(rows_in(dump, query))
            assert stored and stored <= set(db.execute(query)), table


@each_kind
def test_a_newer_version_and_other_kinds_are_refused_untouched(tmp_path, dump):
    path = write_database(tmp_path / "old.db", dump)
    before = path.read_bytes()
    for other in KINDS.keys() - {dump}:
        with pytest.raises(UserError, match=f"is not {KINDS[other].name}"):
            open_database(path, KINDS[other])
    assert path.read_bytes() == before
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {KINDS[dump].version + 1}")
    before = path.read_bytes()
    with pytest.raises(UserError, match="Upgrade passby"):
        open_database(path, KINDS[dump])
    assert path.read_bytes() == before


def test_each_kind_gets_its_own_mark_and_keeps_it_in_every_release(tmp_path):
    marks = {}
    for dump, kind in KINDS.items():
        for path in write_database(tmp_path / f"{dump}.db", dump), tmp_path / f"new-{dump}.db":
            with closing(open_database(path, kind)) as db:
                marks.setdefault(dump, set()).update(*db.execute("PRAGMA application_id"))
    assert marks == MARKS
