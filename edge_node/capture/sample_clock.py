"""Time from the sample count, steered to the clock on which the samples arrive.

Samples can arrive late, by any amount, but never early. So of each two seconds only the most
punctual arrival is kept. Those marks give the device's true rate, and the line that time should
follow. Time bends towards that line and never runs backwards. It jumps only when a whole
window was late, which means that samples went missing unannounced.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

WINDOW_S = 2.0
MARKS = 32  # a minute: long against jitter, short against a crystal warming up
RECENT_MARKS = 3
JUMP_S = 0.3
MOST_RATE_ERROR = 0.08  # real geophone digitisers run up to 4.5% off
MOST_BEND = 0.1


class _Mark(NamedTuple):
    samples: int
    arrived_s: float


class SampleClock:
    def __init__(self, rate_hz: float) -> None:
        self._nominal_s = self._period_s = 1 / rate_hz
        self._count = 0
        self._next_s = float("-inf")
        self.restart()

    def restart(self) -> None:
        """An unknown number of samples was lost: date the next ones by their arrival."""
        self._marks: deque[_Mark] = deque(maxlen=MARKS)
        self._window: list[_Mark] = []
        self._bend = 0.0
        self._anchored = False

    def stamp(self, count: int, arrived_s: float) -> float:
        """The time of the first of `count` samples, the last of which came at `arrived_s`."""
        if not self._anchored:
            self._next_s = max(self._next_s, arrived_s - count * self._period_s)
            self._anchored = True
        start_s = self._next_s
        self._next_s += count * self._period_s * (1 + self._bend)
        self._count += count
        self._window.append(_Mark(self._count, arrived_s))
        first = self._window[0]
        # Long on both clocks, or a backlog read in one burst would pass for missing samples.
        counted_s = (self._count - first.samples) * self._period_s
        if min(arrived_s - first.arrived_s, counted_s) > WINDOW_S:
            self._steer()
        return start_s

    def _lag_s(self, mark: _Mark) -> float:
        """How far time is behind the line through this mark."""
        return mark.arrived_s + (self._count - mark.samples) * self._period_s - self._next_s

    def _steer(self) -> None:
        mark = min(self._window, key=self._lag_s)
        self._window.clear()
        if (lag_s := self._lag_s(mark)) > JUMP_S:
            self._next_s += lag_s
            self._marks.clear()
        self._marks.append(mark)
        marks = list(self._marks)
        if len(marks) > 2:
            pairs = zip(marks, marks[(len(marks) + 1) // 2 :], strict=False)
            period_s = median(
                (b.arrived_s - a.arrived_s) / (b.samples - a.samples) for a, b in pairs
            )
            error = _within(period_s / self._nominal_s - 1, MOST_RATE_ERROR)
            self._period_s = self._nominal_s * (1 + error)
        recent = marks[-RECENT_MARKS:] if len(marks) > 2 else [mark]
        self._bend = _within(min(map(self._lag_s, recent)) / (1.5 * WINDOW_S), MOST_BEND)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
