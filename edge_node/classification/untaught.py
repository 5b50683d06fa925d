"""Light or heavy with no labels: each pass is compared with the recent passes of its own node.

A truck is much louder than a car below 710 Hz, and only a little louder above it. Speed and
nearness raise both bands. So a pass's *rumble* is its low level less a part of its tyre level.

The label is `unknown` where the recent passes give no grounds:

- there are too few, at the start or after a lasting change of level (gain, weather, a queue);
- they are all equally loud, so the recorder has automatic gain;
- their bass differs widely, or those that rumble are quieter in the tyre band. Then they differ by
  recorder or by wind, and not by weight.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, FiniteFloat

from edge_node.classification.features.bands import BIN_HZ, EDGES, BandEnergies
from edge_node.classification.heavy_mixture import heavy_chances
from edge_node.classification.model import ClassPrediction
from edge_node.detection.spectra import SILENCE
from roadside.arrays import Floats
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
_FRAMES = 9  # 1.7 s; the median over them ignores a bang
_OCTAVE_STARTS = EDGES["microphone"].searchsorted(np.divide(_OCTAVES_HZ, BIN_HZ) - 0.5)

# Passes spread by 2.6 dB or more on real roads, and by at most 1.2 dB in normalised clips.
_LEAST_LEVEL_SPREAD_DB = 1.5
# The mean deviation is 1.8 to 2.6 dB with one recorder, and 2.9 to 4.2 dB with Tampere's several.
_MOST_BASS_DEVIATION_DB = 2.9
_HEAVY_TYRES_DB = 1.5  # at least this over a car's: 2 dB at Grilstad, and 3 dB in the simulator
_TYRES_Z = 2.0
_FEWEST_TESTED = 4  # a moped or two must not make a whole site unknown
# In standard errors. A platoon shares its lane and its speed, and takes the tyre band past 5.
_RUMBLE_CHANGE_Z, _TYRES_CHANGE_Z = 5.0, 7.0
_CLIP_Z = 2.5  # so that it takes at least five passes to show a change
_LEAST_SPREAD_DB = 1.0
_LEAST_CHANCE = 0.01  # the mixture is only a model, so no label is certain
_MAD_TO_SD = 1.4826

_NO_GROUNDS = ClassPrediction(UNKNOWN, {})


class PassLevels(NamedTuple):
    rumble_db: FiniteFloat
    tyres_db: FiniteFloat
    total_db: FiniteFloat
    bass_db: FiniteFloat  # the octave from 90 Hz, over the next one


class RecentPasses(BaseModel):
    """All that the classifier has learnt, oldest first."""

    levels: tuple[PassLevels, ...] = ()


def pass_levels(energies: BandEnergies) -> PassLevels | None:
    """None if the microphone did not hear the pass."""
    if (bands := energies.get("microphone")) is None:
        return None
    start = max(0, (len(bands) - _FRAMES) // 2)
    octaves = np.add.reduceat(bands[start : start + _FRAMES], _OCTAVE_STARTS, axis=1, dtype=float)
    levels_db = 10 * np.log10(_median(octaves) + SILENCE)
    tyres_db = levels_db @ _TYRE_WEIGHTS
    total_db = 10 * np.log10(octaves.sum() / len(octaves) + SILENCE)
    rumble_db = levels_db @ _LOW_WEIGHTS - _TYRE_PART * tyres_db
    measured = rumble_db, tyres_db, total_db, levels_db[1] - levels_db[2]
    return PassLevels(*np.round(measured, 2).tolist()) if np.isfinite(total_db) else None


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
        recent = np.vstack((self._levels[1 - RECENT_PASSES :], levels))
        self._chances = None
        if len(recent) >= WARM_UP_PASSES:
            changes = map(_last_change, recent.T[:2], (_RUMBLE_CHANGE_Z, _TYRES_CHANGE_Z))
            recent = recent[max(changes) :]
        if len(recent) >= WARM_UP_PASSES:
            self._chances = _chances_with_grounds(*recent.T)
        self._levels = recent
        return self._prediction(1)

    def classify_all(
        self, items: Iterable[Item], levels_of: Callable[[Item], PassLevels | None]
    ) -> Iterator[tuple[Item, ClassPrediction]]:
        """As `classify`, but the passes of a warm-up wait for its end, and get labels too."""
        waiting: list[tuple[Item, int | None]] = []  # each with its number among the heard passes
        heard = 0
        for item in items:
            levels = levels_of(item)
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


def _chances_with_grounds(
    rumbles_db: Floats, tyres_db: Floats, totals_db: Floats, bass_db: Floats
) -> Floats | None:
    if _spread(totals_db) < _LEAST_LEVEL_SPREAD_DB:
        return None
    if np.abs(bass_db - _median(bass_db)).mean() > _MOST_BASS_DEVIATION_DB:
        return None
    chances = heavy_chances(rumbles_db)
    heavy = chances > 0.5
    if _FEWEST_TESTED <= (count := heavy.sum()) < len(heavy):
        louder_db = tyres_db[heavy].mean() - tyres_db[~heavy].mean()
        error_db = tyres_db.std() * np.sqrt(1 / count + 1 / (len(heavy) - count))
        if louder_db + _TYRES_Z * error_db < _HEAVY_TYRES_DB:
            return None
    return chances


def _last_change(levels_db: Floats, least_z: float) -> int:
    """The first pass after a step in the mean, or 0: the CUSUM test for one change point."""
    # Differences between neighbours give the spread that the levels would have with no step.
    spread_db = max(_spread(np.diff(levels_db)) / np.sqrt(2), _LEAST_SPREAD_DB)
    scores = ((levels_db - _median(levels_db)) / spread_db).clip(-_CLIP_Z, _CLIP_Z)
    before = np.arange(1, len(scores))
    steps = np.abs(np.cumsum(scores - scores.mean())[:-1]) / np.sqrt(
        before * before[::-1] / len(scores)
    )
    return int(steps.argmax()) + 1 if steps.max() > least_z else 0


def _spread(values: Floats) -> float:
    """A standard deviation that ignores outliers."""
    return _MAD_TO_SD * float(_median(np.abs(values - _median(values))))


def _median(values: Floats) -> Floats:
    """Down the first axis; the upper of two middle values. `np.median` takes ten times as long."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])
