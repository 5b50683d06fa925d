"""Each node's sound level over time, pieced together from the envelopes in its votes.

A node casts one vote for vehicles close together, but the quieter ones leave shoulders in the
level. Where there is no shoulder either, the level says whether a vehicle could have been missed.
"""

from collections.abc import Sequence
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from central_hub.fusion.parameters import Parameters
from roadside.arrays import Floats, Indices
from roadside.messages.vote import ENVELOPE_STEP_S, Vote

USUAL_WIDTH_S = 1.5  # of a car at 50 km/h; for a vote that gives none
FAINTEST_DB = -13.0  # a fainter shoulder is a ripple of the background, and only costs time
LEAST_BULGE_DB = 0.1  # the step of an envelope's numbers


class Shoulders(NamedTuple):
    axis_s: Floats
    carriers: Indices  # the vote whose envelope shows it
    bulges_db: Floats


class Levels:
    """Levels are in dB over the node's usual peak, so its gain does not matter."""

    def __init__(
        self, votes: Sequence[Vote], axis_s: Floats, nodes: Indices, tuned: Parameters
    ) -> None:
        """The votes come in the order of `axis_s`."""
        self._tuned = tuned
        peaks_db = np.array([vote.level_db for vote in votes], float)
        usual_db = np.zeros(len(votes))
        for node in np.unique(nodes[np.isfinite(peaks_db)]):
            heard_db = np.sort(peaks_db[(nodes == node) & np.isfinite(peaks_db)])
            usual_db[nodes == node] = heard_db[len(heard_db) // 2]
        self.peaks_db: Floats = peaks_db - usual_db  # NaN for a vote with no sound

        envelopes, starts_s = [], []
        for vote, level_db in zip(
            votes, (np.nan_to_num(self.peaks_db) + usual_db).tolist(), strict=True
        ):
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
        self.known_s = len(new) * ENVELOPE_STEP_S
        self._borders_s = (self._axis_s[1:] + self._axis_s[:-1]) / 2
        # Slow traffic makes wide passes, and its narrow bulges are noise. Steps of a quarter keep
        # the shoulders in place while votes arrive.
        width_s = median(vote.width_s or USUAL_WIDTH_S for vote in votes)
        stretch = np.clip(round(4 * (width_s / USUAL_WIDTH_S) ** 0.5) / 4, 0.75, 3)
        self._apart_s = tuned.shoulder_apart_s * stretch
        self._bulges_db = self._bulges(tuned.shoulder_frames * stretch)

    def at(self, axis_s: Floats) -> Floats:
        """The level that could hide a pass. In a dip it is less, since a pass would fill that."""
        nearest = self._borders_s.searchsorted(axis_s)
        faded_db = self._tuned.fade_db_per_s * np.abs(axis_s - self._axis_s[nearest])
        return (
            self._levels_db[nearest]
            - faded_db
            + self._tuned.dip_weight * np.minimum(self._bulges_db[nearest], 0)
        )

    def shoulders(self) -> Shoulders:
        before, bulge, after = self._bulges_db[:-2], self._bulges_db[1:-1], self._bulges_db[2:]
        is_top = (bulge > before) & (bulge >= after) & (before * after != 0)
        is_top &= self._levels_db[1:-1] > FAINTEST_DB
        tops = np.flatnonzero(is_top & (bulge > LEAST_BULGE_DB))
        apart_s = self._apart_s
        near = self._votes_s.searchsorted(self._axis_s[tops + 1] + [[-apart_s], [apart_s]])
        tops = tops[near[0] == near[1]]
        shifts = (before - after)[tops] / (before - 2 * bulge + after)[tops] / 2
        tops += 1
        return Shoulders(
            self._axis_s[tops] + shifts * ENVELOPE_STEP_S,
            self._carriers[tops],
            self._bulges_db[tops],
        )

    def _bulges(self, frames: float) -> Floats:
        """A Mexican-hat filter; zero where the level has a gap."""
        half = round(3 * frames)
        bulges_db = np.zeros(len(self._axis_s))
        if len(bulges_db) > 2 * half:
            squares = (np.arange(-half, half + 1) / frames) ** 2
            bell = np.exp(-squares / 2)
            hat = bell * (np.average(squares, weights=bell) - squares) / bell.sum()
            lasts_s = self._axis_s[2 * half :] - self._axis_s[: -2 * half]
            unbroken = np.abs(lasts_s / ENVELOPE_STEP_S - 2 * half) < 0.5
            bulges_db[half:-half] = np.convolve(self._levels_db, hat, "valid") * unbroken
        return bulges_db
