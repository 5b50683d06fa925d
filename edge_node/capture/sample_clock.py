"""Time from the sample count, adjusted to the clock on which the samples arrive.

Samples can arrive late, by any amount, but never early. So of each two seconds only the least
delayed arrival is kept. Those give the device's true rate, and the line that time should
follow. Time slews towards that line and never runs backwards. It jumps only when a whole
window was late, which means that samples were lost without notice.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

WINDOW_S = 2.0
KEPT_ARRIVALS = 32  # a minute: long against jitter, short against a crystal warming up
RECENT_ARRIVALS = 3
JUMP_S = 0.3
MAX_RATE_ERROR = 0.08  # real geophone digitisers run up to 4.5% off
MAX_SLEW = 0.1


class _Arrival(NamedTuple):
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
        self._arrivals: deque[_Arrival] = deque(maxlen=KEPT_ARRIVALS)
        self._window: list[_Arrival] = []
        self._slew = 0.0
        self._anchored = False

    def stamp(self, count: int, arrived_s: float) -> float:
        """The time of the first of `count` samples, the last of which came at `arrived_s`."""
        if not self._anchored:
            self._next_s = max(self._next_s, arrived_s - count * self._period_s)
            self._anchored = True
        start_s = self._next_s
        self._next_s += count * self._period_s * (1 + self._slew)
        self._count += count
        self._window.append(_Arrival(self._count, arrived_s))
        first = self._window[0]
        # Long on both clocks, or a backlog read in one burst would look like missing samples.
        counted_s = (self._count - first.samples) * self._period_s
        if min(arrived_s - first.arrived_s, counted_s) > WINDOW_S:
            self._steer()
        return start_s

    def _lag_s(self, arrival: _Arrival) -> float:
        """How far time is behind the line through this arrival."""
        return arrival.arrived_s + (self._count - arrival.samples) * self._period_s - self._next_s

    def _steer(self) -> None:
        arrival = min(self._window, key=self._lag_s)
        self._window.clear()
        if (lag_s := self._lag_s(arrival)) > JUMP_S:
            self._next_s += lag_s
            self._arrivals.clear()
        self._arrivals.append(arrival)
        arrivals = list(self._arrivals)
        if len(arrivals) > 2:
            pairs = zip(arrivals, arrivals[(len(arrivals) + 1) // 2 :], strict=False)
            period_s = median(
                (b.arrived_s - a.arrived_s) / (b.samples - a.samples) for a, b in pairs
            )
            error = _clamp(period_s / self._nominal_s - 1, MAX_RATE_ERROR)
            self._period_s = self._nominal_s * (1 + error)
        recent = arrivals[-RECENT_ARRIVALS:] if len(arrivals) > 2 else [arrival]
        self._slew = _clamp(min(map(self._lag_s, recent)) / (1.5 * WINDOW_S), MAX_SLEW)


def _clamp(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
