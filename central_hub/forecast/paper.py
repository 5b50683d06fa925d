"""Support vector regression from the last four counts to the next (Ding Ailing, 2002)."""

import numpy as np
from sklearn.svm import SVR

from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import held, to_level
from roadside.arrays import Floats, Indices

_LAGS = 4
# The paper gives no settings. Training time grows with the square of the windows.
_MAX_WINDOWS = 4000
_PENALTY = 10.0
_TUBE = 0.05
_CALIBRATION_ORIGINS = 500  # before the end of training; their errors set the intervals


class PaperSvr:
    def __init__(self, counts: Counts, known: int) -> None:
        """Trained once, on the first `known` steps. A gap takes the count before it."""
        past = counts.values[:known]
        self._mean, self._scale = np.nanmean(past), np.nanstd(past) or 1.0
        values = (counts.values - self._mean) / self._scale
        steps = np.arange(len(values))[:, None] - np.arange(_LAGS)
        self._lags = np.nan_to_num(held(values))[np.maximum(steps, 0)]
        seen = np.flatnonzero(~np.isnan(past))
        targets = (seen[_LAGS:] if len(seen) > _LAGS else seen)[-_MAX_WINDOWS:]
        windows = self._lags[np.maximum(targets - 1, 0)]
        self._svr = SVR(C=_PENALTY, epsilon=_TUBE).fit(windows, values[targets])
        self._first_origin = seen[-_CALIBRATION_ORIGINS:][0]

    def levels(self, origins: Indices) -> Floats:
        """Further steps are reached by feeding forecasts back in."""
        targets = np.flatnonzero(origins >= self._first_origin)
        starts, paths = np.unique(origins[targets], return_inverse=True)
        distances = targets - origins[targets]
        lags = self._lags[starts]
        values = np.full(len(origins), np.nan)
        for distance in range(1, distances.max() + 1):
            lags = np.column_stack([self._svr.predict(lags), lags[:, :-1]])
            values[targets[distances == distance]] = lags[paths[distances == distance], 0]
        return to_level(np.maximum(values * self._scale + self._mean, 0))
