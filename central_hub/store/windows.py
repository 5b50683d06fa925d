"""Which fusion windows must be fused again, and the summary of each. Their table is `spans`."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from central_hub.fusion.windows import HISTORY_S, HISTORY_WINDOWS, Summary
from central_hub.store.layouts import SiteLayout, layouts_between


class FusionProgress(NamedTuple):
    seq: int = 0
    clock_s: float = 0.0
    run_s: float = 0.0


def read_progress(db: sqlite3.Connection) -> FusionProgress:
    return FusionProgress(*db.execute("SELECT seq, clock_s, run_s FROM ledger").fetchone() or ())


def touch(db: sqlite3.Connection, starts_s: Iterable[int], progress: FusionProgress) -> None:
    """Note that the votes up to `progress.seq` fall within reach of these windows."""
    db.execute("INSERT OR REPLACE INTO ledger VALUES (1, ?, ?, ?)", progress)
    db.executemany(
        "INSERT INTO spans (start_s, touched_s) VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET stale = 1, touched_s = excluded.touched_s",
        ((start_s, progress.run_s) for start_s in starts_s),
    )


def next_due(db: sqlite3.Connection, from_s: float, now_s: float, hold_s: float) -> int | None:
    """The earliest window to be fused. A wait longer than `hold_s` means the clock stepped back."""
    return db.execute(
        "SELECT min(start_s) FROM spans INDEXED BY spans_open WHERE (stale OR due_s IS NOT NULL)"
        " AND start_s >= ? AND (stale OR due_s <= ? OR due_s > ?)",
        (from_s, now_s, now_s + hold_s),
    ).fetchone()[0]


def history_before(db: sqlite3.Connection, start_s: int, layout_from_s: int) -> list[Summary]:
    """What was learnt of the nodes under another layout does not hold."""
    rows = db.execute(
        "SELECT summary FROM spans WHERE start_s >= ? AND start_s < ? AND summary IS NOT NULL"
        " ORDER BY start_s DESC LIMIT ?",
        (max(start_s - HISTORY_S, layout_from_s), start_s, HISTORY_WINDOWS),
    ).fetchall()
    return [Summary.model_validate_json(summary) for (summary,) in reversed(rows)]


def settle(
    db: sqlite3.Connection, start_s: int, summary: Summary | None, due_s: float | None
) -> bool:
    """A changed summary makes later windows stale. Returns whether `crowded` has changed."""
    text, crowded = summary and summary.model_dump_json(), bool(summary and summary.crowded_until_s)
    query = "SELECT summary, crowded, kept_seq IS NOT NULL FROM spans WHERE start_s = ?"
    [(former, was_crowded, is_kept)] = db.execute(query, (start_s,))
    crowded = was_crowded if is_kept else crowded
    db.execute(
        "UPDATE spans SET stale = 0, due_s = ?, summary = ?, crowded = ? WHERE start_s = ?",
        (due_s, text, crowded, start_s),
    )
    if text != former:
        db.execute(
            "UPDATE spans SET stale = 1 WHERE start_s IN (SELECT start_s FROM spans"
            " WHERE start_s > ? AND start_s <= ? AND summary IS NOT NULL ORDER BY start_s LIMIT ?)",
            (start_s, start_s + HISTORY_S, HISTORY_WINDOWS),
        )
    return crowded != was_crowded


def skip(db: sqlite3.Connection, start_s: int) -> None:
    db.execute("UPDATE spans SET stale = 0, due_s = NULL WHERE start_s = ?", (start_s,))


def keep_results(db: sqlite3.Connection, from_s: float) -> None:
    """The finished windows from this time on are never derived again from the votes they read."""
    db.execute(
        "UPDATE spans SET summary = NULL,"
        " kept_seq = iif(stale OR due_s IS NOT NULL, kept_seq, ?) WHERE start_s >= ?",
        (read_progress(db).seq, from_s),
    )


def release_results(db: sqlite3.Connection, start_s: int, end_s: int) -> None:
    query = "UPDATE spans SET kept_seq = NULL WHERE start_s >= ? AND start_s < ?"
    db.execute(query, (start_s, end_s))


def kept_seq_between(db: sqlite3.Connection, start_s: int, end_s: int) -> int | None:
    query = "SELECT max(kept_seq) FROM spans WHERE start_s >= ? AND start_s < ?"
    return db.execute(query, (start_s, end_s)).fetchone()[0]


def forget(db: sqlite3.Connection, from_s: float) -> None:
    query = "DELETE FROM spans WHERE start_s >= ? AND kept_seq IS NULL AND NOT sealed"
    db.execute(query, (from_s,))


def last_sealed_s(db: sqlite3.Connection) -> int | None:
    return db.execute("SELECT max(start_s) FROM spans WHERE sealed").fetchone()[0]


def any_sealed(db: sqlite3.Connection, first_s: int, last_s: int) -> bool:
    query = "SELECT 1 FROM spans WHERE start_s BETWEEN ? AND ? AND sealed"
    return db.execute(query, (first_s, last_s)).fetchone() is not None


def seal_oldest(db: sqlite3.Connection, touched_before_s: float, before_s: float) -> list[int]:
    """Close a few windows permanently, so that their votes can be deleted."""
    rows = db.execute(
        "UPDATE spans SET sealed = 1, summary = NULL, touched_s = NULL WHERE start_s IN"
        " (SELECT start_s FROM spans WHERE touched_s < ? AND +start_s < ? AND NOT stale LIMIT 10)"
        " RETURNING start_s",
        (touched_before_s, before_s),
    )
    return [start_s for (start_s,) in rows]


def crowded_between(
    db: sqlite3.Connection, layouts: Iterable[SiteLayout], start_s: float, end_s: float
) -> list[tuple[int, int]]:
    """The windows in which counting was unreliable, even those with no vehicle."""
    query = "SELECT start_s FROM spans WHERE crowded AND start_s >= ? AND start_s < ? ORDER BY 1"
    return [
        (at_s, layout.window_at(at_s).end_s)
        for layout, from_s, until_s in layouts_between(layouts, start_s, end_s)
        for (at_s,) in db.execute(query, (layout.window_at(from_s).start_s, until_s))
    ]
