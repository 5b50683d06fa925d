"""Each camera's spells (intervals at one level), dated by the hub's clock. None is deleted."""

import sqlite3

from central_hub.store.bins import mark_stale
from roadside.arrays import Interval
from roadside.messages.congestion import LONGEST_SPELL_S, CameraReport, Congestion, Grade
from roadside.messages.message import utc
from roadside.site import Site
from roadside.storage.database import transaction

_SILENT = Grade(problem="no word from the camera")


def add_report(db: sqlite3.Connection, report: CameraReport, arrived_s: float) -> None:
    """A spell only ever grows, so a late or repeated report changes nothing."""
    with transaction(db):
        for spell in report.spells:
            key = report.node, spell.id
            known = db.execute(
                "SELECT start_s, duration_s FROM congestion WHERE node = ? AND id = ?", key
            ).fetchone()
            start_s, known_s = known or (arrived_s - spell.began_ago_s, 0.0)
            if known and spell.duration_s <= known_s:
                continue
            db.execute(
                "REPLACE INTO congestion VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*key, start_s, spell.duration_s, spell.level, spell.congested, spell.problem),
            )
            if spell.congested is not None:
                mark_stale(db, [(start_s + known_s, start_s + spell.duration_s)])


def seen_between(
    db: sqlite3.Connection, start_s: float, end_s: float, *, congested: bool
) -> list[Interval]:
    """When a camera saw a jam, or else a road with none. The intervals may overlap."""
    return db.execute(
        "SELECT max(start_s, :from), min(start_s + duration_s, :to) FROM congestion"
        " WHERE start_s >= :from - :longest AND start_s < :to AND start_s + duration_s > :from"
        " AND congested = :congested",
        {"from": start_s, "to": end_s, "longest": LONGEST_SPELL_S, "congested": congested},
    ).fetchall()


def congestion_now(db: sqlite3.Connection, site: Site, now_s: float) -> Congestion:
    """Every camera that the site file names."""
    cameras = {node.id: _SILENT for node in site.nodes if node.camera}
    rows = db.execute(
        "SELECT node, start_s + duration_s, level, congested, problem FROM congestion"
        " WHERE start_s BETWEEN ? AND ? ORDER BY rowid",
        (now_s - 2 * LONGEST_SPELL_S, now_s),
    )
    latest = {node: spell for node, *spell in rows}  # a spell that grows gets a new rowid
    for node in site.nodes:
        if node.camera and node.id in latest:
            end_s, level, congested, problem = latest[node.id]
            if now_s - end_s < node.camera.silent_after_s:
                cameras[node.id] = Grade(level=level, congested=congested, problem=problem)
    return Congestion(time=utc(now_s), cameras=cameras)
