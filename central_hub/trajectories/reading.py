"""Track files: `track,frame,x,y` with an optional `label`, or MOTChallenge's boxes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadside.arrays import Flags, Floats, Indices
from roadside.errors import UserError
from roadside.tables.reading import read_table
from roadside.tables.table import Table

_MOT_COLUMNS = "frame", "id", "bb_left", "bb_top", "bb_width", "bb_height"
_REQUIRED = ("track", "id", "track_id"), "frame", ("x", "bb_left"), ("y", "bb_top")
_LARGEST = 1e13  # frames may be milliseconds since 1970


@dataclass(frozen=True)
class Trajectories:
    """In the order in which the file first names them."""

    path: Path
    names: list[str]
    labels: list[str | None]
    counts: Indices  # of each track's points
    frames: Floats  # of every point, by track and then in order
    points: Floats

    def where(self, kept: Flags) -> "Trajectories":
        rows, points = np.flatnonzero(kept).tolist(), kept.repeat(self.counts)
        names, labels = [self.names[row] for row in rows], [self.labels[row] for row in rows]
        return Trajectories(
            self.path, names, labels, self.counts[kept], self.frames[points], self.points[points]
        )

    def only(self, name: str) -> "Trajectories":
        track = self.where((np.array(self.names) == name) & (self.counts > 1))
        if not track.names:
            cause = f"has no track {name!r} of two points or more"
            raise UserError(self.path, cause, "Name one that has a score")
        return track

    def paths(self) -> list[Floats]:
        return np.split(self.points, self.counts.cumsum()[:-1])


def read_tracks(path: Path) -> Trajectories:
    table = read_table(path, _REQUIRED, headerless=_MOT_COLUMNS)
    column = next(name for name in _REQUIRED[0] if name in table)
    numbers: dict[str, int] = {}
    rows = np.array([numbers.setdefault(name, len(numbers)) for name in table.text(column)])
    names = list(numbers)
    frames, points = _numbers(table, "frame"), _points(table)
    if names == ["-1"]:
        raise UserError(path, "holds detections, whose id is -1", "Run a tracker on them first")
    order = np.lexsort((frames, rows))
    order = order[~np.isnan(points[order]).any(axis=1)]  # where the tracker had lost it
    repeated = (np.diff(rows[order]) == 0) & (np.diff(frames[order]) == 0)
    moved = repeated & np.diff(points[order], axis=0).any(axis=1)
    if moved.any():
        row = int(order[1:][moved].min())
        cause = f"track {names[rows[row]]!r} is in two places at frame {frames[row]:g}"
        raise table.error(row, cause, "Give each track its own id")
    order = np.append(order[:1], order[1:][~repeated])
    labels = _labels(table, rows, len(names))
    counts = np.bincount(rows[order], minlength=len(names))
    return Trajectories(path, names, labels, counts, frames[order], points[order])


def _points(table: Table) -> Floats:
    """A box stands for its middle. MOTChallenge's own x and y are usually -1."""
    if "bb_left" not in table and "y" in table:
        return np.column_stack([_numbers(table, "x"), _numbers(table, "y")])
    if not all(name in table for name in _MOT_COLUMNS[2:]):
        remedy = "Give it a header row with track,frame,x,y"
        raise UserError(table.path, "has too few columns for a MOTChallenge file", remedy)
    left, top, width, height = (_numbers(table, name) for name in _MOT_COLUMNS[2:])
    return np.column_stack([left + width / 2, top + height / 2])


def _numbers(table: Table, name: str) -> Floats:
    values = table.numbers(name, counts=name == "frame", blanks=name != "frame")
    table.refuse(name, np.abs(values) > _LARGEST, "is too large", "Delete the row")
    return values


def _labels(table: Table, rows: Indices, count: int) -> list[str | None]:
    """One row of a track is enough to label it."""
    if "label" not in table:
        return [None] * count
    labels, of_rows = table.categories("label", blanks=True)
    filled = np.array([bool(label) for label in labels])[of_rows]
    of_tracks = np.full(count, len(labels))
    of_tracks[rows[filled][::-1]] = of_rows[filled][::-1]
    wrong = filled & (of_rows != of_tracks[rows])
    table.refuse("label", wrong, "is not its track's first label", "Give each track one label")
    choices = [*labels, None]
    return [choices[label] for label in of_tracks.tolist()]
