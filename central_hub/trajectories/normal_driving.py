"""What is normal at one site, learnt from its own vehicles."""

from collections.abc import Sequence

import numpy as np

from central_hub.trajectories.dictionary import Dictionary
from central_hub.trajectories.manoeuvres import Manoeuvre, Trace, stop_or_braking
from roadside.arrays import Floats

LEAST_TRACES = 200  # fewer say too little of how much normal driving varies
_STRETCHES = 4  # over shorter ones, speed is lost in the scatter of the times
_COMMON_SHARE = 0.25  # so many vehicles stop at a signal, or brake for a bend
# Chosen on simulated sound, for well under one alert in a thousand normal vehicles.
_OUTLYING_SHARE = 0.02
_MARGIN = 2.0
_LEAST_LIMIT = 0.15  # in log speed


class NormalDriving:
    def __init__(self, traces: Sequence[Trace]) -> None:
        steady = [trace for trace in traces if not stop_or_braking(trace)]
        self.slows_down = len(traces) - len(steady) > _COMMON_SHARE * len(traces)
        usual = traces if self.slows_down else steady
        shapes = np.array([_shape(trace) for trace in usual])
        distances = _dictionary(shapes).explain(shapes).distances
        edge = float(np.quantile(distances, 1 - _OUTLYING_SHARE))
        self._limit = max(_MARGIN * edge, _LEAST_LIMIT)
        # Outliers are left out, or one would make the next look normal.
        self._dictionary = _dictionary(shapes[distances <= self._limit])

    def unusual(self, trace: Trace) -> Manoeuvre | None:
        if len(trace.nodes) < 2:
            return None
        shape = _shape(trace)
        # Nearly every vehicle has a close match, and then needs no solving.
        squares = ((self._dictionary.shapes - shape) ** 2).sum(axis=(1, 2))
        nearest = np.sqrt(squares.min() / len(shape))
        if nearest <= self._limit or self._dictionary.explain(shape[None]).distances <= self._limit:
            return None
        first, last = trace.speed_kmh(0, 1), trace.speed_kmh(-2, -1)
        detail = f"came at {first:.0f} km/h and left at {last:.0f}, unlike any other here"
        return Manoeuvre("unusual", (trace.nodes[0], trace.nodes[-1]), detail)


def _dictionary(shapes: Floats) -> Dictionary:
    return Dictionary(shapes, np.zeros(len(shapes), np.intp))


def _shape(trace: Trace) -> Floats:
    """Log speed against distance. The two directions lie far apart, so each is learnt alone."""
    travelled_m = np.abs(trace.positions_m - trace.positions_m[0])
    times_s = np.interp(np.linspace(0, travelled_m[-1], _STRETCHES + 1), travelled_m, trace.times_s)
    speeds = travelled_m[-1] / _STRETCHES / np.maximum(np.diff(times_s), 0.01)
    heading = np.sign(trace.positions_m[-1] - trace.positions_m[0])
    return np.column_stack([heading * np.arange(_STRETCHES), np.log(speeds)])
