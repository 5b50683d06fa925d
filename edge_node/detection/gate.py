"""Tells a vehicle's peak from any other sound's, ahead of every model. See models/gate.md."""

from collections.abc import Callable

from edge_node.detection.events import Pass, Samples
from edge_node.detection.shape import shape_of
from edge_node.detection.spectra import band_power

# An uncertain peak among vehicles is likely one too, and among gusts and barks it is not. So the
# probability that a peak needs is the square of other sounds' share in the last ten peaks or so.
FIRST_SHARE, SHARE_STEP = 0.7, 0.15
# In cross-validation, the minimum kept 99% of cars, and the maximum stopped 98% of other sounds.
MIN_THRESHOLD, MAX_THRESHOLD = 0.01, 0.75

# Power for each hertz, low band over high: about 1 in real background, and 15 to 10,000 in passes.
MIN_BAND_RATIO = 4.0
_GROUND_BANDS_HZ = ((8, 100), (150, 450))


class SoundGate:
    def __init__(self, vehicle_probability: Callable[[Samples], float]) -> None:
        self._vehicle_probability = vehicle_probability
        self._other_share = FIRST_SHARE

    def __call__(self, pass_: Pass) -> bool:
        probability = self._vehicle_probability(shape_of(pass_))
        threshold = min(max(self._other_share**2, MIN_THRESHOLD), MAX_THRESHOLD)
        self._other_share += SHARE_STEP * (1 - probability - self._other_share)
        return probability >= threshold


def is_ground_vibration(vibration: Samples) -> bool:
    """False for a white burst: a digitiser's last bit flickering, or an electrical spike."""
    low, high = (
        band_power(vibration, band).sum() / (band[1] - band[0]) for band in _GROUND_BANDS_HZ
    )
    return bool(low > MIN_BAND_RATIO * high)
