"""What is normal at one site, learnt from its own vehicles."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from central_hub.trajectories.dictionary import Dictionary
from central_hub.trajectories.manoeuvres import Sign, Trace, hard_braking, stop
from roadside.arrays import Floats

LEAST_TRACES = 200  # fewer say too little of how far normal driving strays
_STRETCHES = 4  # over shorter ones, speed is lost in the scatter of the times
_HABIT_SHARE = 0.25  # so many vehicles stop at a signal, or brake for a bend
# Chosen on simulated sound, for well under one alert in a thousand normal vehicles.
_OUTLYING_SHARE = 0.02
_MARGIN = 2.0
_LEAST_LIMIT = 0.15  # in log speed


class Habits:
    def __init__(self, traces: Sequence[Trace]) -> None:
        signs = [stop(trace) or hard_braking(trace) for trace in traces]
        kinds = Counter(sign.kind for sign in signs if sign)
        self.slows_down = kinds.total() > _HABIT_SHARE * len(traces)
        usual = [
            trace for trace, sign in zip(traces, signs, strict=True) if self.slows_down or not sign
        ]
        shapes = np.array([_shape(trace) for trace in usual])
        distances = _dictionary(shapes).explain(shapes).distances
        edge = float(np.quantile(distances, 1 - _OUTLYING_SHARE))
        self._limit = max(_MARGIN * edge, _LEAST_LIMIT)
        # Or one odd vehicle would excuse the next.
        self._dictionary = _dictionary(shapes[distances <= self._limit])

    def unusual(self, trace: Trace) -> Sign | None:
        if len(trace.nodes) < 2:
            return None
        shape = _shape(trace)
        # Nearly every vehicle has a close match, and then needs no solving.
        nearest = np.sqrt(
            ((self._dictionary.shapes - shape) ** 2).sum(axis=(1, 2)).min() / len(shape)
        )
        if nearest <= self._limit or self._dictionary.explain(shape[None]).distances <= self._limit:
            return None
        first, last = trace.speed_kmh(0, 1), trace.speed_kmh(-2, -1)
        detail = f"came at {first:.0f} km/h and left at {last:.0f}, unlike any other here"
        return Sign("unusual", (trace.nodes[0], trace.nodes[-1]), detail)


def _dictionary(shapes: Floats) -> Dictionary:
    return Dictionary(shapes, np.zeros(len(shapes), np.intp))


def _shape(trace: Trace) -> Floats:
    """Log speed against the way gone. The two directions lie far apart, and are learnt apart."""
    gone_m = np.abs(trace.positions_m - trace.positions_m[0])
    times_s = np.interp(np.linspace(0, gone_m[-1], _STRETCHES + 1), gone_m, trace.times_s)
    speeds = gone_m[-1] / _STRETCHES / np.maximum(np.diff(times_s), 0.01)
    heading = np.sign(trace.positions_m[-1] - trace.positions_m[0])
    return np.column_stack([heading * np.arange(_STRETCHES), np.log(speeds)])
