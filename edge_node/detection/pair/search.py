"""Finds what may be a vehicle's curve in a correlogram, and cuts out the patch around it.

A vehicle at speed v, in a lane at distance d, has the bearing x / hypot(x, 1), where x is its
slope v / d times the seconds since it was closest. A Hough transform adds up the coherence
along each such curve. Each bearing counts equally, however long the curve stays there, so a
sound from a fixed place adds little.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.pair.correlogram import BEARING_STEP, BEARINGS, FULL, STEP_S, Rows
from roadside.arrays import Flags, Floats, Floats32, Indices

# A history has a column for each step. Its rows are the bearings, the level, and a 1 if heard.
LEVEL, HEARD = len(BEARINGS), len(BEARINGS) + 1
LEVEL_UNITS_PER_DB = 16
BEHIND, AHEAD = 116, 42  # the steps that are read around a moment: 6 s and 2.2 s
COLUMNS = 24  # of a patch, whose last values are the score and the level in each
APART = 4  # a candidate is the best curve of its direction within so many steps

# From 10 km/h at 12 m to 130 km/h at 3 m, per second.
_SLOPES = np.geomspace(0.23, 12, 15)
_SECTIONS = np.arange(4, 19).reshape(3, 5)  # the rows of the approach, the middle and the leaving
_WEIGHT = 4096
_BACKGROUND_BEHIND = 80
# Low enough for the faintest real curves. The network rejects most of what passes.
_LEAST_SCORE = 0.012
_NOISE = 0.07  # the spread of a score that rests on a single step in each section
# The edges of a patch's columns, in x. They are closest where the bearing changes fastest.
_EDGES = np.sinh(np.linspace(-1, 1, COLUMNS + 1) * 1.6) / np.sinh(1.6) * 3.2


class Candidates(NamedTuple):
    steps: Indices  # the columns of the history where they were found
    shifts: Floats  # the steps from there to the middle of each curve
    slopes: Floats  # per second; negative for `backward`
    scores: Floats  # the coherence along each, less the background and the noise

    def chosen(self, which: Flags | Indices) -> "Candidates":
        return Candidates(
            self.steps[which], self.shifts[which], self.slopes[which], self.scores[which]
        )


def _cells() -> tuple[Indices, Indices, Rows, Rows]:
    """For each direction, slope and row: the steps at which the curve enters and leaves that row,
    and their weight. Then, for each direction and slope, the noise of its score."""
    bearings = BEARINGS[_SECTIONS] + np.array([-0.5, 0.5])[:, None, None] * BEARING_STEP
    slopes = np.stack((_SLOPES, -_SLOPES))[..., None, None, None]
    edges = np.sort(bearings / np.sqrt(1 - bearings**2) / slopes / STEP_S, axis=2)
    first, last = np.rint(edges[:, :, 0] + 0.5), np.rint(edges[:, :, 1] + 0.5)
    first = np.where(last > first, first, np.rint(edges.mean(axis=2)))
    last = np.maximum(last, first + 1)
    reach = AHEAD - APART
    usable = last <= reach
    weights = np.rint(_WEIGHT * usable / (last - first) / usable.sum(axis=-1, keepdims=True))
    steps = np.maximum(1, ((last - first) * usable).sum(axis=(-1, -2)) / 3 - 2)
    noise = np.rint(_NOISE / np.sqrt(steps) * _WEIGHT * FULL)
    first, last = (np.minimum(one, reach).astype(np.intp) for one in (first, last))
    return first, last, weights.astype(np.int32), noise.astype(np.int32)[..., None]


_FIRST, _LAST, _WEIGHTS, _NOISES = _cells()


def running_sums(history: Rows) -> Rows:
    """Column n is the sum of the columns before n."""
    sums = np.zeros((len(history), history.shape[1] + 1), np.int32)
    np.cumsum(history, axis=1, out=sums[:, 1:])
    return sums


def find_candidates(sums: Rows) -> Candidates:
    """In order of time, among the steps that have `BEHIND` before them and `AHEAD` after."""
    count = sums.shape[1] - 1 - BEHIND - AHEAD + 2 * APART
    start = BEHIND - APART
    shifted = sliding_window_view(sums, count, axis=1)
    cells = shifted[_SECTIONS, start + _LAST]
    cells -= shifted[_SECTIONS, start + _FIRST]
    sections = np.einsum("dskrt,dskr->kdst", cells, _WEIGHTS)
    # What a bearing holds all the time is not a vehicle.
    usual = shifted[:, start + AHEAD - APART] - shifted[:, start - _BACKGROUND_BEHIND]
    background = usual[_SECTIONS].clip(0).sum(axis=1) // np.maximum(1, usual[HEARD])
    sections -= background[:, None, None] * (_WEIGHT // _SECTIONS.shape[1])
    # The two weaker sections, since a fixed sound can fill any one.
    scores = (sections.sum(axis=0, dtype=np.int32) - sections.max(axis=0)) // 2 - _NOISES
    best = scores.max(axis=1)
    likely = best[:, APART:-APART] > _LEAST_SCORE * _WEIGHT * FULL
    steps, directions = np.nonzero(likely.T)
    around = best[directions[:, None], steps[:, None] + np.arange(2 * APART + 1)]
    highest = around.argmax(axis=1) == APART
    steps, directions = steps[highest], directions[highest]
    slopes = _SLOPES[scores[directions, :, steps + APART].argmax(axis=1)]
    return Candidates(
        steps + BEHIND,
        np.zeros(len(steps)),
        slopes * (1 - 2 * directions),
        around[highest, APART] / _WEIGHT / FULL,
    )


def patches(sums: Rows, curves: Candidates, spacing_m: float) -> Floats32:
    """A row for each curve, stretched and mirrored so that every curve looks alike.

    Only the steps within reach of where it was found are read.
    """
    edges = (_EDGES / abs(curves.slopes[:, None]) / STEP_S) + curves.shifts[:, None]
    widths = np.diff(edges)[..., None].astype(np.float32)
    edges = (edges + 0.5).clip(-BEHIND, AHEAD)
    whole = np.floor(edges)
    columns = whole.astype(np.intp) + curves.steps[:, None]
    before = sums.T[columns]
    partial = (sums.T[columns + 1] - before).astype(np.float32)
    partial *= (edges - whole)[..., None].astype(np.float32)
    means = (np.diff(before, axis=1).astype(np.float32) + np.diff(partial, axis=1)) / widths
    coherence = means[..., :LEVEL] / FULL
    coherence = np.where(curves.slopes[:, None, None] > 0, coherence, coherence[..., ::-1])
    heard = means[..., HEARD]
    levels_db = means[..., LEVEL] / LEVEL_UNITS_PER_DB / np.maximum(heard, 1e-3)
    middle = np.where(heard > 0.01, levels_db, -400)[:, COLUMNS // 2 - 1 : COLUMNS // 2 + 1]
    levels_db -= middle.max(axis=1, keepdims=True)
    inputs = (  # each scaled to about 1
        np.arcsinh(8 * coherence).reshape(-1, COLUMNS * LEVEL),  # a faint curve matters as much
        np.log(abs(curves.slopes))[:, None],
        np.full((len(means), 1), 3 * np.log(spacing_m / 0.3)),
        1 - heard,
        3 * np.log(curves.scores / 0.05)[:, None],
        levels_db.clip(-20, 20) * (heard > 0.01) / 6,
    )
    return np.hstack(inputs, dtype=np.float32)


def history_of(rows: Rows, powers: Floats32) -> Rows:
    history = np.ones((HEARD + 1, len(rows)), np.int32)
    history[:LEVEL] = rows.T
    history[LEVEL] = np.rint(10 * LEVEL_UNITS_PER_DB * np.log10(powers))
    return history
