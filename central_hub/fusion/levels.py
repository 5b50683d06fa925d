"""Each node's sound level over time, pieced together from the envelopes in its votes.

A node casts one vote for vehicles close together, but the quieter ones leave shoulders in the
level. Where there is no shoulder either, the level says whether a vehicle could have been missed.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from roadside.arrays import Floats, Indices
from roadside.messages.vote import ENVELOPE_STEP_S, Vote

# Searched for together on validation scenes, as docs/fusion.md describes.
FADE_DB_PER_S = 2.75  # assumed where no envelope reaches
SHOULDER_FRAMES = 1.7  # the scale at which the level's curvature is taken
LEAST_BULGE_DB, QUIETEST_DB = 0.15, -12.0  # of a shoulder


class Shoulders(NamedTuple):
    axis_s: Floats
    carriers: Indices  # the vote whose envelope shows it
    bulges_db: Floats
    levels_db: Floats
    slopes_db_per_s: Floats


class Levels:
    """Levels are in dB over the node's usual peak, so its gain does not matter."""

    def __init__(self, votes: Sequence[Vote], axis_s: Floats, nodes: Indices) -> None:
        """The votes come in the order of `axis_s`."""
        peaks_db = np.array([vote.level_db for vote in votes], float)
        usual_db = np.zeros(len(votes))
        for node in np.unique(nodes[np.isfinite(peaks_db)]):
            heard_db = np.sort(peaks_db[(nodes == node) & np.isfinite(peaks_db)])
            usual_db[nodes == node] = heard_db[len(heard_db) // 2]
        self.peaks_db: Floats = np.nan_to_num(peaks_db - usual_db)

        envelopes, starts_s = [], []
        for vote, level_db in zip(votes, (self.peaks_db + usual_db).tolist(), strict=True):
            has_sound = vote.level_db is not None and bool(vote.envelope_db)
            envelopes.append(vote.envelope_db if has_sound else (level_db,))
            starts_s.append(vote.envelope_start_s if has_sound else 0.0)
        lengths = np.array([len(envelope) for envelope in envelopes])
        carriers = np.arange(len(votes)).repeat(lengths)
        frames = np.arange(len(carriers)) - (lengths.cumsum() - lengths)[carriers]
        times_s = (axis_s + starts_s)[carriers] + frames * ENVELOPE_STEP_S
        levels_db = np.fromiter(chain.from_iterable(envelopes), float, len(carriers))
        # Envelopes overlap. The earlier one is kept, and any envelope replaces a lone level.
        reached_s = np.maximum.accumulate(np.where(lengths[carriers] > 1, times_s, -np.inf))
        new = np.flatnonzero(times_s > np.append(-np.inf, reached_s[:-1]) + ENVELOPE_STEP_S / 2)
        new = new[times_s[new].argsort(kind="stable")]
        self._votes_s = axis_s
        self._axis_s, self._carriers = times_s[new], carriers[new]
        self._levels_db = (levels_db - usual_db[carriers])[new]
        self._borders_s = (self._axis_s[1:] + self._axis_s[:-1]) / 2
        self._bulges_db = self._bulges()

    def at(self, axis_s: Floats) -> tuple[Floats, Floats]:
        """The level, and how far it bulges above its surroundings."""
        nearest = self._borders_s.searchsorted(axis_s)
        faded_db = FADE_DB_PER_S * np.abs(axis_s - self._axis_s[nearest])
        return self._levels_db[nearest] - faded_db, self._bulges_db[nearest]

    def shoulders(self, apart_s: float) -> Shoulders:
        """Those that are at least `apart_s` from every vote."""
        before, bulge, after = self._bulges_db[:-2], self._bulges_db[1:-1], self._bulges_db[2:]
        is_top = (
            (bulge > before) & (bulge >= after) & (bulge > LEAST_BULGE_DB) & (before * after != 0)
        )
        tops = np.flatnonzero(is_top & (self._levels_db[1:-1] > QUIETEST_DB))
        near = self._votes_s.searchsorted(self._axis_s[tops + 1] + [[-apart_s], [apart_s]])
        tops = tops[near[0] == near[1]]
        shifts = (before - after)[tops] / (before - 2 * bulge + after)[tops] / 2
        tops += 1
        return Shoulders(
            self._axis_s[tops] + shifts * ENVELOPE_STEP_S,
            self._carriers[tops],
            self._bulges_db[tops],
            self._levels_db[tops],
            np.abs(self._levels_db[tops + 3] - self._levels_db[tops - 3]) / (6 * ENVELOPE_STEP_S),
        )

    def _bulges(self) -> Floats:
        """A Mexican-hat filter; zero where the level has a gap."""
        half = 5
        bulges_db = np.zeros(len(self._axis_s))
        if len(bulges_db) > 2 * half:
            squares = (np.arange(-half, half + 1) / SHOULDER_FRAMES) ** 2
            bell = np.exp(-squares / 2)
            hat = bell * (np.average(squares, weights=bell) - squares) / bell.sum()
            lasts_s = self._axis_s[2 * half :] - self._axis_s[: -2 * half]
            unbroken = np.abs(lasts_s / ENVELOPE_STEP_S - 2 * half) < 0.5
            bulges_db[half:-half] = np.convolve(self._levels_db, hat, "valid") * unbroken
        return bulges_db
