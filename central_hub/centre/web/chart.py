"""One site's counts from its bins, as the hub's chart draws them, with the usual flow as a line."""

from collections import Counter
from dataclasses import asdict
from itertools import pairwise

import numpy as np

from central_hub.centre.store.bins import first_bin_s, read_bins, read_counts
from central_hub.centre.store.database import Database
from central_hub.centre.usual import usual_rates
from central_hub.counts.bin_table import rounded
from central_hub.counts.local_time import DAY_S, bin_edges
from central_hub.web.series import FEWEST_STEPS, ChartLength, Step, chart_period, chart_steps
from roadside.arrays import Floats, Ints
from roadside.site import Site

_LAG_S = 90  # the open bin is revised each minute, and nodes report every ten seconds


def site_series(
    db: Database, site: Site, length: ChartLength, now_s: float
) -> tuple[int, list[Step]]:
    """The length of a step, and the steps."""
    bin_s, zone = 60 * site.hub.bin_minutes, site.time_zone
    length_s, step_s = chart_steps(length, site.hub.bin_minutes)
    step_s = max(step_s, bin_s)
    since_s = min(first_bin_s(db, site.id) or now_s, now_s - FEWEST_STEPS * step_s)
    edges_s = bin_edges(max(now_s - length_s, since_s), now_s, step_s, zone)
    period = int(edges_s[0]), int(edges_s[-1])
    bins = np.array(read_counts(db, site.id, *period)).reshape(-1, 4)
    counts, observed_s = (_sums(bins[:, 0], bins[:, at], edges_s).tolist() for at in (2, 3))
    labels = [Counter[str]() for _ in counts]
    usual: list[float | None] = [None] * len(counts)
    if step_s < DAY_S:  # the chart of days has neither
        for bin_ in read_bins(db, site.id, *period):
            labels[np.searchsorted(edges_s, bin_.start.timestamp(), "right") - 1] += bin_.classes
        fine_s = bin_edges(*period, bin_s, zone)
        expected = usual_rates(db, site.id, fine_s[:-1], zone) * np.diff(fine_s)
        usual = rounded(_sums(fine_s[:-1], expected, edges_s))
    steps = []
    for at, (start_s, end_s) in enumerate(pairwise(edges_s.tolist())):
        reported_s = min(end_s, now_s - _LAG_S)
        step = asdict(chart_period(start_s, reported_s, int(counts[at]), observed_s[at]))
        if counts[at] or start_s < reported_s:  # else: a zero, or a gap?
            steps.append(
                step | {"labels": labels[at], "open": now_s < end_s, "forecast": usual[at]}
            )
    return step_s, steps


def _sums(starts_s: Floats | Ints, values: Floats, edges_s: Ints) -> Floats:
    steps = np.searchsorted(edges_s, starts_s, "right") - 1
    return np.bincount(steps, values, len(edges_s) - 1).astype(float)
