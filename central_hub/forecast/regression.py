"""A linear regression that is refitted as time goes by, and so is only ever tested on its future.

It is robust (Huber weights) and forgets slowly. Each hour of the day has its own coefficients,
drawn towards those of the whole day, which are drawn towards a prior: with little history the
prior decides. The constants were chosen on validation periods of five agencies' counts.
"""

import numpy as np

from roadside.arrays import Floats, Indices

_PRIOR_ROWS = 60
_WHOLE_DAY_ROWS = 15
_KEEP_PER_DAY = 0.995
_HOUR_SPREAD = 0.7
_REFIT_GROWTH = 1 / 16  # refit when the history has grown by this share, and at least weekly
_HOURS_APART = abs((np.arange(24)[:, None] - np.arange(24) + 12) % 24 - 12)
_NEARNESS = np.exp(-0.5 * (_HOURS_APART / _HOUR_SPREAD) ** 2)


def running_regression(
    predictors: Floats,
    outcomes: Floats,
    prior: Floats,
    hours: Indices,
    known_rows: Indices,
    rows_per_day: int,
) -> Floats:
    """Predict each row from a fit to the first `known_rows` of it. NaN outcomes are skipped."""
    fit = _Fit(prior)
    predictions = np.empty(len(outcomes))
    start = learnt = 0
    while start < len(outcomes):
        rows = learnt + np.flatnonzero(~np.isnan(outcomes[learnt : known_rows[start]]))
        learnt = max(learnt, known_rows[start])
        if len(rows):
            errors = abs(outcomes[rows] - predictions[rows])
            keep = _KEEP_PER_DAY ** (len(rows) / rows_per_day)
            fit.learn(predictors[rows], outcomes[rows], hours[rows], errors, keep)
        size = int(np.clip(start * _REFIT_GROWTH, 1, 7 * rows_per_day))
        block = slice(start, start + size)
        predictions[block] = np.vecdot(predictors[block], fit.coefficients[hours[block]])
        start += size
    return predictions


class _Fit:
    def __init__(self, prior: Floats) -> None:
        self.coefficients = np.tile(prior, (24, 1))
        self._prior = prior
        # For each hour, the weighted products of the predictors with themselves and the outcome.
        self._products = np.zeros((24, len(prior), len(prior) + 1))
        self._rows = self._error_sum = 0.0

    def learn(
        self, predictors: Floats, outcomes: Floats, hours: Indices, errors: Floats, keep: float
    ) -> None:
        self._rows = keep * self._rows + len(errors)
        self._error_sum = keep * self._error_sum + errors.sum()
        usual_error = self._error_sum / self._rows + 1e-4
        weighted = predictors / np.maximum(errors, usual_error)[:, None]
        both = np.column_stack([predictors, outcomes])
        self._products *= keep
        for hour in np.unique(hours):
            self._products[hour] += weighted[hours == hour].T @ both[hours == hour]

        ridge = usual_error * np.eye(len(self._prior))
        day = self._products.sum(axis=0)
        whole_day = _solve(day, _PRIOR_ROWS * ridge, self._prior)
        pull = _WHOLE_DAY_ROWS * (ridge + day[:, :-1] / self._rows)
        self.coefficients = _solve(np.tensordot(_NEARNESS, self._products, 1), pull, whole_day)


def _solve(products: Floats, pull: Floats, towards: Floats) -> Floats:
    right = products[..., -1] + pull @ towards
    return np.linalg.solve(products[..., :-1] + pull, right[..., None])[..., 0].astype(float)
