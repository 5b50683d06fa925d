"""The usual alternative forecast: scikit-learn's boosted trees on lags and the calendar."""

import sys
from datetime import datetime
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from central_hub.counts.files.choices import Choices
from central_hub.counts.local_time import DAY_S
from central_hub.forecast.count_file import read_counts
from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import delayed
from roadside.arrays import Floats


def tree_forecasts(counts: Counts, first: int, with_profile: bool, fits: int) -> Floats:
    """Each observed step from `first` on, in `fits` stretches, each learnt from all before it."""
    day, values, observed = counts.steps_per_day, counts.values, counts.observed_steps
    slots = (counts.clock_s + 3 * DAY_S) % (7 * DAY_S) // counts.step_s
    columns = [delayed(values, lag) for lag in (1, 2, 3, 4, day, 7 * day)]
    columns += [slots % day, slots // day]
    forecasts = []
    for stretch in np.array_split(observed[observed >= first], fits):
        past = observed[observed < stretch[0]]
        predictors = np.column_stack(columns)
        if with_profile:
            uses = np.bincount(slots[past], minlength=7 * day)
            totals = np.bincount(slots[past], values[past], 7 * day)
            usual = (totals / np.where(uses, uses, np.nan))[slots]
            predictors = np.column_stack([predictors, usual, delayed(values - usual, 1)])
        predictors = predictors[:, ~np.isnan(predictors[past]).all(axis=0)]
        trees = HistGradientBoostingRegressor(random_state=0).fit(predictors[past], values[past])
        forecasts.append(trees.predict(predictors[stretch]))
    return np.concatenate(forecasts)


if __name__ == "__main__":  # as a whole process, for timing
    series, _ = read_counts([Path(sys.argv[1])], Choices())
    start = series.first_step_from(datetime.fromisoformat(sys.argv[2]))
    print(*tree_forecasts(series, start, with_profile=True, fits=1), sep="\n")
