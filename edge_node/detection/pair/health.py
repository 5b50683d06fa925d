"""Whether two channels work as a pair, judged from the sound itself."""

from collections import deque

import numpy as np

from edge_node.detection.pair.correlogram import BAND, HERTZ, SOUND_SPEED_M_S, Spectra
from edge_node.detection.pair.faults import PairFault
from roadside.arrays import Floats32

ROUND_STEPS = 10  # the pair is judged twice a second
_LASTING_ROUNDS = 6  # a gust on one microphone, or a slow vehicle straight ahead, is shorter
_COPY_COHERENCE = 0.97  # a vehicle reaches about 0.8, and only for a moment at zero delay
_SHARED_COHERENCE = 0.25  # two unrelated noises give 0.13 to 0.17
_SILENT_RATIO = 10  # of powers; a capsule's tolerance is a factor of 2
_MUTE_RATIO = 1e6
_POLARITY_ROUNDS = 120
# Reversed, if the low bins' coherence adds up to less than this and so much more for each round.
# Both are five times what wind, which has no polarity, gives by chance.
_REVERSED_SUM, _REVERSED_MEAN = -0.8, -0.08


class PairHealth:
    def __init__(self, spacing_m: float) -> None:
        self.fault: PairFault | None = None
        self.is_reversed = False
        # Sound from any direction is in phase where the spacing is under a quarter of a wave.
        self._low = slice(2, max(3, int(HERTZ.searchsorted(SOUND_SPEED_M_S / spacing_m / 4))))
        self._polarities: deque[float] = deque(maxlen=_POLARITY_ROUNDS)
        self._suspected: PairFault | None = None
        self._rounds = 0

    def signs(self, phases: Spectra) -> Floats32:
        """For each step, -1 if one microphone is wired the other way round, else 1."""
        signs = []
        for polarity in _by_round(phases[:, self._low].real):
            self._polarities.append(polarity)
            limit = _REVERSED_SUM + _REVERSED_MEAN * len(self._polarities)
            # Silence and wind say nothing, so the last finding stands.
            if abs(total := sum(self._polarities)) > -limit:
                self.is_reversed = total < 0
            signs.append(-1 if self.is_reversed else 1)
        return np.array(signs, np.float32).repeat(ROUND_STEPS)

    def faults(
        self, phases: Spectra, coherences: Floats32, first: Floats32, second: Floats32
    ) -> list[PairFault | None]:
        """The fault after each round, from each step's phases, coherence and two powers."""
        measures = map(_by_round, (phases[:, BAND].real, coherences, first, second))
        return [self._judge(*one) for one in zip(*measures, strict=True)]

    def _judge(
        self, undelayed: float, coherence: float, first: float, second: float
    ) -> PairFault | None:
        ratio = max(first / second, second / first)
        seen: PairFault
        if abs(undelayed) > _COPY_COHERENCE:
            seen = "copies"
        elif coherence > _SHARED_COHERENCE:
            self.fault, self._suspected = None, None
            return None
        elif ratio > _SILENT_RATIO:
            seen = "first_silent" if first < second else "second_silent"
        else:  # a quiet road, where a dead input's hiss may be as loud as a live microphone
            return self.fault
        self._rounds = self._rounds + 1 if seen == self._suspected else 1
        self._suspected = seen
        if self._rounds >= _LASTING_ROUNDS or ratio > _MUTE_RATIO:
            self.fault = seen
        return self.fault


def _by_round(values: Floats32) -> list[float]:
    means: list[float] = values.reshape(len(values) // ROUND_STEPS, -1).mean(axis=1).tolist()
    return means
