"""A site's usual flow, and its day so far against that."""

from collections.abc import Sequence
from datetime import tzinfo

import numpy as np

from central_hub.centre.store.bins import BinCount, read_bins, read_counts
from central_hub.centre.store.database import Database
from central_hub.centre.store.sites import DaySummary, site_settings
from central_hub.centre.store.traffic import bin_spans
from central_hub.counts.bin_table import WHOLE, ratio
from central_hub.counts.coverage import merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, bin_edges, offsets_s
from roadside.arrays import Floats, Ints

WEEK_S = 7 * DAY_S
USUAL_WEEKS = 4  # enough to even out one odd day, and still of the same season
_QUEUE_LOOKBACK_S = 6 * HOUR_S  # a longer queue is dated from then


def usual_rates(db: Database, site_id: str, starts_s: Ints, zone: tzinfo) -> Floats:
    """Vehicles a second in the bins that start then, from the same local time of earlier weeks.

    The starts are ascending. NaN where none of those weeks observed the bin.
    """
    clocks_s = starts_s + offsets_s(starts_s, zone)
    counts, observed_s = np.zeros((2, len(starts_s)))
    for weeks in range(1, USUAL_WEEKS + 1):
        back_s = weeks * WEEK_S
        # The clocks may have changed in between.
        period = int(starts_s[0]) - back_s - HOUR_S, int(starts_s[-1]) - back_s + HOUR_S + 1
        if earlier := read_counts(db, site_id, *period):
            table = np.array(earlier)
            then_s = table[:, 0].astype(np.int64)
            row_at = {s: row for row, s in enumerate((then_s + offsets_s(then_s, zone)).tolist())}
            rows = np.array([row_at.get(clock_s, -1) for clock_s in (clocks_s - back_s).tolist()])
            counts += np.where(rows < 0, 0, table[rows, 2])
            observed_s += np.where(rows < 0, 0, table[rows, 3])
    return ratio(counts, observed_s)


def summarise_day(db: Database, site_id: str, now_s: float) -> DaySummary:
    zone = site_settings(db, site_id).time_zone
    start_s, end_s = bin_edges(now_s, now_s, DAY_S, zone).tolist()
    today = [own for own in read_counts(db, site_id, start_s, end_s) if own.count or own.observed_s]
    count = sum(own.count for own in today) if today else None
    usual = _usual_count(db, site_id, today, zone) if today else None
    recent = read_bins(db, site_id, now_s - _QUEUE_LOOKBACK_S, now_s)
    queues = merge_intervals(
        [
            (at_s + from_s, at_s + until_s)
            for at_s, spans in bin_spans(recent)
            for name in ("queues", "jams", "crowded")
            for from_s, until_s in spans.get(name, ())
        ]
    ).tolist()
    since_s, until_s = queues[-1] if queues else (None, None)
    return DaySummary(end_s, count, usual, since_s, until_s)


def _usual_count(
    db: Database, site_id: str, today: Sequence[BinCount], zone: tzinfo
) -> float | None:
    """In just the time that was observed, so that an outage does not look like a quiet day."""
    table = np.array(today)
    rates, observed_s = usual_rates(db, site_id, table[:, 0].astype(np.int64), zone), table[:, 3]
    is_known = ~np.isnan(rates)
    if not is_known.any() or observed_s[is_known].sum() < WHOLE * observed_s.sum():
        return None
    return round(float(rates[is_known] @ observed_s[is_known]), 1)
