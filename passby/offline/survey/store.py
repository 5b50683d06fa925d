"""What a live survey keeps on disk: times, classes and movement, and no sound.

Times are on the boot clock, and each boot has one date. So when the system clock is set, however
late, all that was counted since the boot gets the right date.
"""

import logging
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from central_hub.counts.classing import UNTAUGHT, Classing
from central_hub.counts.interruptions import Uncounted
from central_hub.counts.pair_notes import with_pair_notes
from central_hub.counts.resolution import ONE_BOARD, Resolution
from central_hub.counts.traffic import ObservedTraffic, Row
from edge_node.detection.pair.movement import Movement, lane_of
from passby.offline.survey.dating import Boot, boot_epochs_s
from roadside.arrays import Interval, QueueSpell
from roadside.messages.message import Direction
from roadside.site.sensors import Lanes
from roadside.storage.database import DatabaseFormat, explain, open_database, transaction
from roadside.system.clock import STEP_S, SystemClock

_SCHEMA = """
CREATE TABLE IF NOT EXISTS boots (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, epoch_s REAL, clock_set INTEGER,
    undated INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS passes (
    boot INTEGER, time_s REAL, label TEXT, direction TEXT, slope REAL, lane_m REAL
);
CREATE TABLE IF NOT EXISTS observed (
    boot INTEGER, start_s REAL, end_s REAL, PRIMARY KEY (boot, start_s)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS passes_of_boot ON passes (boot);
-- Each model classed the passes after this rowid. Release 0.1.0 classed those before the first.
CREATE TABLE IF NOT EXISTS models (after_pass INTEGER, name TEXT, tells_heavy INTEGER);
CREATE TABLE IF NOT EXISTS queues (
    boot INTEGER, start_s REAL, end_s REAL, is_queue INTEGER NOT NULL DEFAULT 1  -- or only masked
);
"""
_KEEP_MOVEMENT = """
ALTER TABLE passes ADD COLUMN direction TEXT;
ALTER TABLE passes ADD COLUMN slope REAL;
ALTER TABLE passes ADD COLUMN lane_m REAL;
"""
_KEEP_MODELS = "CREATE TABLE models (after_pass INTEGER, name TEXT, tells_heavy INTEGER);"
_KEEP_QUEUES = "CREATE TABLE queues (boot INTEGER, start_s REAL, end_s REAL);"
_KEEP_MASKING = "ALTER TABLE queues ADD COLUMN is_queue INTEGER NOT NULL DEFAULT 1;"
_KEEP_UNDATED = "ALTER TABLE boots ADD COLUMN undated INTEGER NOT NULL DEFAULT 0;"
SURVEY_FORMAT = DatabaseFormat(
    "a survey",
    "boots",
    _SCHEMA,
    steps=(_KEEP_MOVEMENT, _KEEP_MODELS, _KEEP_QUEUES, _KEEP_MASKING, _KEEP_UNDATED),
)

log = logging.getLogger(__name__)


def is_survey(path: Path) -> bool:
    return path.suffix.lower() == ".db"


@contextmanager
def open_survey(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(open_database(path, SURVEY_FORMAT)) as db:
            db.execute("PRAGMA synchronous = FULL")
            yield db
    except sqlite3.Error as error:
        raise explain(path, error) from error


def save_model(db: sqlite3.Connection, classing: Classing) -> None:
    """That of the passes to come."""
    db.execute(
        "INSERT INTO models SELECT ifnull(max(rowid), 0), ?, ? FROM passes",
        (classing.model, classing.trusted_from_s < math.inf),
    )


def save_counts(
    db: sqlite3.Connection,
    clock: SystemClock,
    passes: Iterable[tuple[float, str, Movement | None]],
    observed: Iterable[Interval],
    spells: Iterable[QueueSpell] = (),
) -> None:
    """All or nothing, so that a power cut loses vehicles only together with their time."""
    with transaction(db):
        [(boot,)] = db.execute(
            "INSERT INTO boots VALUES (NULL, :boot, :epoch, :set, NOT :set) ON CONFLICT DO UPDATE"
            " SET epoch_s = :epoch, clock_set = clock_set OR :set OR abs(epoch_s - :epoch) > :step,"
            " undated = undated AND NOT :set AND abs(epoch_s - :epoch) <= :step"
            " RETURNING id",  # the clock may have been set between two runs
            {"boot": clock.boot, "epoch": clock.boot_epoch_s, "set": clock.is_set, "step": STEP_S},
        )
        for time_s, label, movement in passes:
            moved = (
                (movement.direction, movement.slope, movement.lane_m) if movement else (None,) * 3
            )
            db.execute(
                "INSERT INTO passes VALUES (?, ?, ?, ?, ?, ?)", (boot, time_s, label, *moved)
            )
        db.executemany("INSERT INTO queues VALUES (?, ?, ?, ?)", ((boot, *one) for one in spells))
        for start_s, end_s in observed:
            grow = "UPDATE observed SET end_s = ? WHERE boot = ? AND end_s = ?"
            if not db.execute(grow, (end_s, boot, start_s)).rowcount:
                db.execute("INSERT INTO observed VALUES (?, ?, ?)", (boot, start_s, end_s))


def read_survey(
    path: Path, lanes_m: Lanes | None = None, starts: Sequence[datetime] = (), zone: tzinfo = UTC
) -> ObservedTraffic:
    """`starts` date the runs whose clock was never set. `zone` is for those that give none."""
    starts_s = [at.replace(tzinfo=at.tzinfo or zone).timestamp() for at in starts]
    path.stat()  # opening a missing file would create it
    with open_survey(path) as db:
        return read_traffic(db, lanes_m, starts_s)


def read_survey_from(
    path: Path, lanes_m: Lanes | None, start: datetime | None, zone: tzinfo
) -> ObservedTraffic:
    """For a `start` that has other uses too. It dates the first undated run, if there is one."""
    path.stat()
    with open_survey(path) as db:
        is_undated = any(boot.undated for boot in _boots(db).values())
    return read_survey(path, lanes_m, [start] if start and is_undated else [], zone)


def read_traffic(
    db: sqlite3.Connection, lanes_m: Lanes | None = None, starts_s: Sequence[float] = ()
) -> ObservedTraffic:
    """`lanes_m` replaces the distances that were given while it listened."""
    used: set[tuple[Direction, float | None]] = set()
    rows: list[Row] = []
    observed: list[Interval] = []
    spells: list[QueueSpell] = []
    times_s: dict[int, float] = {}  # by rowid
    with transaction(db):
        boots = _boots(db)
        epochs_s, notes = boot_epochs_s([*boots.values()], starts_s)
        for note in notes:
            log.warning(note)
        for boot, epoch_s in zip(boots, epochs_s, strict=True):
            observed += [(epoch_s + a_s, epoch_s + b_s) for a_s, b_s in boots[boot].observed]
            query = "SELECT start_s + ?, end_s + ?, is_queue FROM queues WHERE boot = ?"
            spells += db.execute(query, (epoch_s, epoch_s, boot))
            query = (
                "SELECT rowid, time_s, label, direction, slope, lane_m FROM passes WHERE boot = ?"
            )
            for rowid, time_s, label, direction, slope, lane_m in db.execute(query, (boot,)):
                speed_kmh, times_s[rowid] = None, epoch_s + time_s
                if direction:
                    movement = Movement(direction, slope, lane_of(lanes_m, direction) or lane_m)
                    speed_kmh = movement.speed_kmh
                    used.add((direction, movement.lane_m))
                rows.append((epoch_s + time_s, label, direction, speed_kmh, False))
        classing = _classing(db, times_s)
        resolutions = _resolutions(db, times_s)
    traffic = replace(
        ObservedTraffic.of(rows, observed), classing=classing, resolutions=resolutions
    )
    traffic = traffic.as_counted(Uncounted.of(spells)).noting(*notes)
    return with_pair_notes(traffic, used) if used else traffic


def _boots(db: sqlite3.Connection) -> dict[int, Boot]:
    """Those that observed anything, by id."""
    rows = db.execute("SELECT id, epoch_s, clock_set, undated FROM boots ORDER BY id")
    query = "SELECT start_s, end_s FROM observed WHERE boot = ? ORDER BY start_s"
    return {
        boot: Boot(epoch_s, clock_set, undated, observed)
        for boot, epoch_s, clock_set, undated in rows
        if (observed := db.execute(query, (boot,)).fetchall())
    }


def _resolutions(db: sqlite3.Connection, times_s: dict[int, float]) -> list[Resolution]:
    """Release 0.1.0 had another detector, which missed more."""
    [(last,)] = db.execute("SELECT ifnull(min(after_pass), 1e18) FROM models")
    if not (older_s := [time_s for rowid, time_s in times_s.items() if rowid <= last]):
        return [ONE_BOARD]
    return [Resolution(None), ONE_BOARD._replace(from_s=max(older_s) + 0.001)]


def _classing(db: sqlite3.Connection, times_s: dict[int, float]) -> Classing:
    """The starter of release 0.1.0 knew only light and heavy. A finer label is another model's."""
    models = db.execute("SELECT * FROM models ORDER BY rowid").fetchall()
    lasts = [*(after for after, _, _ in models), math.inf]
    query = "SELECT 1 FROM passes WHERE rowid <= ? AND label NOT IN ('light', 'heavy', 'unknown')"
    was_trained = bool(db.execute(query, lasts[:1]).fetchone())
    first = 0, "a model of release 0.1.0", was_trained
    parts = []
    for (after, name, tells_heavy), last in zip([first, *models], lasts, strict=True):
        if own_s := [time_s for rowid, time_s in times_s.items() if after < rowid <= last]:
            parts.append(Classing(name, False, -math.inf if tells_heavy else max(own_s) + 0.001))
    return Classing.in_turn(parts or [Classing(UNTAUGHT)])
