"""The distribution of speeds and directions at a site, as a smoothed histogram of slowness."""

from collections.abc import Iterable

import numpy as np

from central_hub.fusion.parameters import Parameters
from roadside.arrays import Floats, Indices

# Bins are even in the inverse hyperbolic sine of slowness: like a logarithm, but through zero.
_KNEE_S_PER_M, _STEP, _HALF = 0.03, 0.05, 70
_AXIS = _STEP * np.arange(-_HALF, _HALF + 1)
_SLOWNESS = _KNEE_S_PER_M * np.sinh(_AXIS)
_WIDTHS = _KNEE_S_PER_M * np.cosh(_AXIS) * _STEP
# Any road: each doubling of speed is as likely as the next, up to about 100 km/h.
_ANY_ROAD = np.minimum(np.abs(_AXIS) + _STEP, 1) ** 2


def bins_of(slowness: Floats) -> Indices:
    bins = np.rint(np.arcsinh(slowness / _KNEE_S_PER_M) / _STEP).clip(-_HALF, _HALF)
    return bins.astype(np.intp)


class SpeedPrior:
    def __init__(self, seen_bins: Iterable[int], one_way: bool, tuned: Parameters) -> None:
        counts = np.bincount(np.fromiter(seen_bins, np.intp) + _HALF, minlength=len(_AXIS))
        kernel = np.exp(-((_AXIS / tuned.speed_kernel) ** 2) / 2)
        seen = np.convolve(counts, kernel / kernel.sum(), "same")
        # Every speed and either direction stays possible, so that a change in traffic is followed.
        unseen = tuned.prior_vehicles + tuned.surprise_share * counts.sum()
        others = unseen * _ANY_ROAD / _ANY_ROAD.sum() + tuned.surprise_share * seen[::-1]
        shares = seen + others * np.where(one_way & (_SLOWNESS < 0), tuned.surprise_share, 1)
        self._densities = shares / shares.sum() / _WIDTHS
        either_way = (shares + shares[::-1])[_HALF:].cumsum()
        self.usual_slowness = float(_SLOWNESS[_HALF + either_way.searchsorted(either_way[-1] / 2)])

    def density(self, slowness: Floats) -> Floats:
        return self._densities[bins_of(slowness) + _HALF]
