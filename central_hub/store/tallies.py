"""Tallies: manual counts."""

import sqlite3
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from central_hub.counts.tally import Tap
from central_hub.store.database import transaction
from roadside.errors import UserError

# A person sets a tally aside. The nodes refuse one whose labels do not match the sound.
Standing: TypeAlias = Literal["used", "set aside", "refused"]


class Tally(NamedTuple):
    id: str
    taps: list[Tap]  # in order of time, and never none
    standing: Standing


def put_taps(
    db: sqlite3.Connection, tally: str, taps: Iterable[tuple[int, Tap, bool]]
) -> list[int]:
    """Each has its number in the tally, and whether it was undone. Any order will do.

    A tally that is not in use takes no new tap. The numbers of those left out are given.
    """
    rows = [(tally, number, *tap, undone) for number, tap, undone in taps]
    with transaction(db):
        left_out: set[int] = set()
        query = "SELECT 1 FROM tally_standings WHERE tally = ? AND standing != 'used'"
        if db.execute(query, (tally,)).fetchone():
            known = db.execute("SELECT number FROM taps WHERE tally = ?", (tally,))
            left_out = {row[1] for row in rows} - {number for (number,) in known}
        db.executemany(
            "INSERT INTO taps VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET undone = max(undone, excluded.undone)",
            (row for row in rows if row[1] not in left_out),
        )
    return sorted(left_out)


def read_tallies(db: sqlite3.Connection) -> list[Tally]:
    """In the order in which they ended."""
    standings = dict(db.execute("SELECT tally, standing FROM tally_standings"))
    taps: dict[str, list[Tap]] = {}
    for tally, *tap in db.execute(
        "SELECT tally, time_s, label, direction FROM taps WHERE NOT undone ORDER BY time_s"
    ):
        taps.setdefault(tally, []).append(Tap(*tap))
    tallies = (Tally(tally, own, standings.get(tally, "used")) for tally, own in taps.items())
    return sorted(tallies, key=lambda tally: tally.taps[-1].time_s)


def set_standing(db: sqlite3.Connection, tally: str, standing: Standing) -> None:
    if not db.execute("SELECT 1 FROM taps WHERE tally = ?", (tally,)).fetchone():
        raise UserError(f"tally {tally!r}", "does not exist", "Name one that `passby tally` lists")
    db.execute("INSERT OR REPLACE INTO tally_standings VALUES (?, ?)", (tally, standing))
