"""A picture of forecasts beside the counts."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from central_hub.forecast.counts import Counts
from central_hub.forecast.forecasting import Forecasts
from roadside.storage.pictures import save_picture

_DETAIL_STEPS = 300  # about as many as a picture this wide can tell apart


@matplotlib.rc_context({"date.converter": "concise"})
def plot_forecasts(path: Path, counts: Counts, forecasts: Forecasts) -> None:
    """A long backtest gets a second panel with its last steps. The suffix sets the format."""
    start = counts.time(0)
    elapsed_s = [(time - start).total_seconds() for time in forecasts.times]
    steps = (np.array(elapsed_s) // counts.step_s).astype(int)
    if steps[-1] >= len(counts):
        counts = counts.extended(len(steps))
    bands = np.full((3, len(counts)), np.nan)
    bands[:, steps] = forecasts.expected, forecasts.low, forecasts.high
    # Each count is drawn across its step, so that a lone one shows too.
    edges = np.append(counts.clock_s, counts.clock_s[-1] + counts.step_s).astype("datetime64[s]")
    detail = max(0, len(counts) - _DETAIL_STEPS)
    firsts = [steps[0], detail] if steps[0] < detail else [detail]

    figure = Figure(figsize=(12, 3.6 * len(firsts)), layout="constrained")
    for row, first in enumerate(firsts, 1):
        axes = figure.add_subplot(len(firsts), 1, row)
        times = edges[first:].repeat(2)[1:-1]
        expected, low, high = bands[:, first:].repeat(2, axis=1)
        axes.fill_between(times, low, high, alpha=0.25, linewidth=0, label="90% interval")
        axes.plot(times, counts.values[first:].repeat(2), "k", linewidth=0.7, label="counted")
        axes.plot(times, expected, "C0", linewidth=0.9, label="forecast")
        axes.set_ylabel(f"vehicles in {counts.step_s // 60} min")
        axes.set_ylim(bottom=0)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save_picture(figure, path)
