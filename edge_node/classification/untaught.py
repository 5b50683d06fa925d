"""Light or heavy with no labels: each pass is compared with the recent passes of its own node.

A truck is much louder than a car below 710 Hz, and only a little louder above it. Speed and
nearness raise both bands. So a pass's *rumble* is its low level less a part of its tyre level.

The label is `unknown` where the recent passes give no grounds:

- there are too few, at the start or after a lasting change of level (gain, weather, a queue);
- they are all equally loud, so the recorder has automatic gain;
- most of them may be heavy;
- their bass differs widely, or those that rumble are quieter in the tyre band. Then they differ by
  recorder or by wind, and not by weight.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, FiniteFloat

from edge_node.classification.features.bands import BIN_HZ, EDGES, BandEnergies
from edge_node.classification.heavy_mixture import heavy_chances
from edge_node.classification.model import ClassPrediction
from edge_node.detection.spectra import SILENCE
from roadside.arrays import MAD_TO_SD, Floats
from roadside.labels import HEAVY, LIGHT, UNKNOWN

Item = TypeVar("Item")

WARM_UP_PASSES = 40  # at a usual heavy share, these hold a few trucks
RECENT_PASSES = 300

# Chosen on the first half of the Grilstad clips and on simulated sites. Lower octaves tell more
# about trucks, but also about wind and the make of the microphone.
_OCTAVES_HZ = (20, 90, 180, 355, 710, 1400)
_LOW_WEIGHTS = np.array([0, 0.25, 1, 1, 0, 0]) / 2.25
_TYRE_WEIGHTS = np.array([0, 0, 0, 0, 0.5, 0.5])
_TYRE_PART = 0.65
_BASS_WEIGHTS = np.array([0, 1, -1, 0, 0, 0])
_WEIGHTS = np.array([_LOW_WEIGHTS - _TYRE_PART * _TYRE_WEIGHTS, _TYRE_WEIGHTS, _BASS_WEIGHTS])
LEVEL_FRAMES = 9  # 1.7 s; the median over them ignores a bang
_OCTAVE_STARTS = EDGES["microphone"].searchsorted(np.divide(_OCTAVES_HZ, BIN_HZ) - 0.5)

# Passes spread by 2.6 dB or more on real roads, and by at most 1.2 dB in normalised clips.
_LEAST_LEVEL_SPREAD_DB = 1.5
# The mean deviation is 1.8 to 2.6 dB with one recorder, and 2.9 to 4.2 dB with Tampere's several.
_MOST_BASS_DEVIATION_DB = 2.9
_HEAVY_TYRES_DB = 0.8  # over a car's, for the labelled trucks of Grilstad
_TYRES_Z = 2.0
_FEWEST_TESTED = 4  # a moped or two must not make a whole site unknown
# In standard errors. A platoon shares its lane and its speed, and takes the tyre band past 5.
_CHANGES_Z = 5.0, 7.0  # of the rumble, and of the tyres
_CLIP_Z = 2.5  # so that it takes at least five passes to show a change
_LEAST_SPREAD_DB = 1.0
_LEAST_CHANCE = 0.01  # the mixture is only a model, so no label is certain

_NO_GROUNDS = ClassPrediction(UNKNOWN, {})


class PassLevels(NamedTuple):
    rumble_db: FiniteFloat
    tyres_db: FiniteFloat
    total_db: FiniteFloat
    bass_db: FiniteFloat  # the octave from 90 Hz, over the next one


class RecentPasses(BaseModel, defer_build=True):
    """All that the classifier has learnt, oldest first."""

    levels: tuple[PassLevels, ...] = ()


def pass_levels(energies: BandEnergies) -> PassLevels | None:
    """None if the microphone did not hear the pass."""
    if (bands := energies.get("microphone")) is None:
        return None
    bands = bands[max(0, (len(bands) - LEVEL_FRAMES) // 2) :][:LEVEL_FRAMES]
    octaves = np.add.reduceat(bands, _OCTAVE_STARTS, axis=1, dtype=float)
    rumble_db, tyres_db, bass_db = (_WEIGHTS @ np.log10(_median(octaves.T) + SILENCE) * 10).tolist()
    total_db = 10 * math.log10(octaves.sum() / len(octaves) + SILENCE)
    measured = (round(level_db, 2) for level_db in (rumble_db, tyres_db, total_db, bass_db))
    return PassLevels(*measured) if math.isfinite(total_db) else None


class UntaughtClassifier:
    def __init__(self, recent: RecentPasses | None = None) -> None:
        levels = recent.levels if recent else ()
        self._levels: Floats = np.reshape(levels, (-1, len(PassLevels._fields)))
        self._chances: Floats | None = None  # one for each recent pass, if there are grounds

    @property
    def recent(self) -> RecentPasses:
        return RecentPasses(levels=self._levels.tolist())

    def classify(self, levels: PassLevels | None) -> ClassPrediction:
        """Learn from the next pass, and label it."""
        if levels is None:
            return _NO_GROUNDS
        recent = np.concatenate((self._levels[1 - RECENT_PASSES :], [levels]))
        self._chances = None
        if len(recent) >= WARM_UP_PASSES:
            recent = recent[_last_change(recent.T[:2].copy()) :]
        if len(recent) >= WARM_UP_PASSES:
            self._chances = _chances_with_grounds(recent.T.copy())
        self._levels = recent
        return self._prediction(1)

    def classify_all(
        self, measured: Iterable[tuple[Item, PassLevels | None]]
    ) -> Iterator[tuple[Item, ClassPrediction]]:
        """As `classify`, but the passes of a warm-up wait for its end, and get labels too."""
        waiting: list[tuple[Item, int | None]] = []  # each with its number among the heard passes
        heard = 0
        for item, levels in measured:
            self.classify(levels)
            waiting.append((item, heard if levels else None))
            heard += bool(levels)
            # Geophone passes do not end a warm-up, so there is a limit to the waiting.
            while waiting and (
                len(self._levels) >= WARM_UP_PASSES
                or len(waiting) > 2 * WARM_UP_PASSES
                or waiting[0][1] is None
            ):
                first, number = waiting.pop(0)
                yield first, _NO_GROUNDS if number is None else self._prediction(heard - number)
        for item, _ in waiting:
            yield item, _NO_GROUNDS

    def _prediction(self, passes_ago: int) -> ClassPrediction:
        if self._chances is None or passes_ago > len(self._chances):
            return _NO_GROUNDS
        heavy = round(
            min(max(float(self._chances[-passes_ago]), _LEAST_CHANCE), 1 - _LEAST_CHANCE), 3
        )
        return ClassPrediction(
            HEAVY if heavy > 0.5 else LIGHT, {HEAVY: heavy, LIGHT: round(1 - heavy, 3)}
        )


def _chances_with_grounds(levels: Floats) -> Floats | None:
    """`levels` has a row for each field of `PassLevels`."""
    rumbles_db, tyres_db, passes = levels[0], levels[1], levels.shape[1]
    totals_db, bass_db = _deviations(levels[2:])
    if MAD_TO_SD * _median(totals_db) < _LEAST_LEVEL_SPREAD_DB:
        return None
    if bass_db.sum() / passes > _MOST_BASS_DEVIATION_DB:
        return None
    if (chances := heavy_chances(rumbles_db)) is None:
        return None
    heavy = chances > 0.5
    if _FEWEST_TESTED <= (count := np.count_nonzero(heavy)) < passes:
        tyres_db = tyres_db - tyres_db.sum() / passes
        weight = 1 / count + 1 / (passes - count)
        louder_db = tyres_db @ heavy * weight  # the mean of the heavy, less that of the others
        error_db = math.sqrt(tyres_db @ tyres_db / passes * weight)
        if louder_db + _TYRES_Z * error_db < _HEAVY_TYRES_DB:
            return None
    return chances


def _last_change(levels_db: Floats) -> int:
    """The first pass after a step in the mean of any row, or 0: the CUSUM test for one change."""
    # Differences between neighbours give the spread that the levels would have with no step.
    spreads_db = MAD_TO_SD / 2**0.5 * _median(_deviations(levels_db[:, 1:] - levels_db[:, :-1]))
    scores = levels_db - _median(levels_db)[:, None]
    scores /= np.maximum(spreads_db, _LEAST_SPREAD_DB)[:, None]
    sums = np.minimum(np.maximum(scores, -_CLIP_Z), _CLIP_Z).cumsum(axis=1)
    passes = sums.shape[1]
    shares = np.arange(1, passes) / passes
    steps = np.abs(sums[:, :-1] - sums[:, -1:] * shares) / np.sqrt(passes * shares * shares[::-1])
    lasts = zip(steps, steps.argmax(axis=1).tolist(), _CHANGES_Z, strict=True)
    return max(last + 1 if row[last] > least_z else 0 for row, last, least_z in lasts)


def _deviations(rows: Floats) -> Floats:
    return np.abs(rows - _median(rows)[:, None])


def _median(rows: Floats) -> Floats:
    """Of each row; the upper of two middle values. `np.median` takes ten times as long."""
    return np.sort(rows)[..., rows.shape[-1] // 2]
