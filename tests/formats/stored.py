"""The files of release 0.1.0, put where it kept them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.commands import run

RELEASE = Path(__file__).with_name("release_0_1_0")
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
STORE = "state/ramp-7.db"
NODE = "state/nodes/n1@ramp-7"


def write_database(path, *dumps, journal_mode="WAL"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA journal_mode = {journal_mode}")
        for dump in dumps:
            db.executescript((RELEASE / f"{dump}.sql").read_text())
    return path


def rows_in(dump, query):
    """As they were stored, with none of today's code between."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((RELEASE / f"{dump}.sql").read_text())
        return db.execute(query).fetchall()


def payloads_in(dump, rows):
    return [json.loads(payload) for (payload,) in rows_in(dump, f"SELECT payload FROM {rows}")]


def printed(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_holds(today, then, tolerance=0.0, where=""):
    """Equal, but for keys that have been added since."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in today, f"{where}.{key}"
            assert_holds(today[key], value, tolerance, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(today) == len(then), where
        for at, value in enumerate(then):
            assert_holds(today[at], value, tolerance, f"{where}[{at}]")
    else:
        near = pytest.approx(then, abs=tolerance) if isinstance(then, float) else then
        assert today == near, f"{where} is {today!r}, and was {then!r}"
