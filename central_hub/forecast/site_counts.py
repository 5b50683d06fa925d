"""A site's own bins as counts to forecast from."""

import sqlite3

import numpy as np

from central_hub.counts.local_time import bin_edges, offsets_s
from central_hub.forecast.counts import Counts, Floats
from central_hub.store.forecast import observed_bins
from roadside.site import Site

_LEAST_COVERAGE = 0.8  # a step heard for longer is scaled up; any other is a gap


def site_counts(site: Site, db: sqlite3.Connection, now_s: float, max_steps: int) -> Counts:
    """Up to the last bin that has ended. Bins from before a change of width are shared out."""
    step_s = 60 * site.hub.bin_minutes
    end_s = int(bin_edges(now_s, now_s, step_s, site.time_zone)[0])
    bins = observed_bins(db, end_s - max_steps * step_s, end_s)
    starts_s, ends_s, counts, coverages = np.array(bins or [(end_s - 1, end_s, 0, 0)], float).T
    edges_s = np.arange(end_s, starts_s[0] - step_s, -step_s)[::-1].astype(np.int64)

    def by_step(amounts: Floats) -> Floats:
        totals = amounts.cumsum()
        moments_s = np.column_stack([starts_s, ends_s]).ravel()
        so_far = np.column_stack([totals - amounts, totals]).ravel()
        return np.diff(np.interp(edges_s, moments_s, so_far))

    heard = (by_step(coverages * (ends_s - starts_s)) / step_s).round(6)
    values = by_step(counts) / np.where(heard >= _LEAST_COVERAGE, heard, np.nan)
    offsets = offsets_s(edges_s[:-1], site.time_zone)
    return Counts(int(edges_s[0]), step_s, values, offsets, site.time_zone)
