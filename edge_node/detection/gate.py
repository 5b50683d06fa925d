"""Tells a vehicle's peak from any other sound's, ahead of every model. See models/gate.md."""

from collections.abc import Callable

from edge_node.detection.events import Pass, Samples
from edge_node.detection.shape import shape_of
from edge_node.detection.spectra import band_power

# A doubtful peak among vehicles is likely one too, and among gusts and barks it is not. So the
# probability that a peak needs is the square of other sounds' share in the last ten peaks or so.
FIRST_SHARE, SHARE_STEP = 0.7, 0.15
# In cross-validation, the lowest bar kept 99% of cars, and the highest stopped 98% of other sounds.
LOWEST_BAR, HIGHEST_BAR = 0.01, 0.75

# Power for each hertz, low band over high: about 1 in real background, and 15 to 10,000 in passes.
LEAST_RUMBLE = 4.0
_GROUND_BANDS_HZ = ((8, 100), (150, 450))


class SoundGate:
    def __init__(self, vehicle_probability: Callable[[Samples], float]) -> None:
        self._vehicle_probability = vehicle_probability
        self._other_share = FIRST_SHARE

    def __call__(self, heard: Pass) -> bool:
        probability = self._vehicle_probability(shape_of(heard))
        bar = min(max(self._other_share**2, LOWEST_BAR), HIGHEST_BAR)
        self._other_share += SHARE_STEP * (1 - probability - self._other_share)
        return probability >= bar


def shakes_the_ground(tremor: Samples) -> bool:
    """False for a white burst: a digitiser's last bit flickering, or an electrical spike."""
    rumble, hiss = (
        band_power(tremor, band).sum() / (band[1] - band[0]) for band in _GROUND_BANDS_HZ
    )
    return bool(rumble > LEAST_RUMBLE * hiss)
