"""One site's traffic, as its hub's own store gives it to a report."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from central_hub.centre.store.bins import end_of_counts_before, read_bins
from central_hub.centre.store.database import Database
from central_hub.centre.store.records import first_vehicle_s
from central_hub.centre.store.sites import last_status
from central_hub.counts.bin_intervals import join_intervals
from central_hub.counts.bin_table import FREE_HEADWAY_S
from central_hub.counts.classing import UNTAUGHT, Classing
from central_hub.counts.pair_notes import with_site_pair_notes
from central_hub.counts.resolution import Resolution
from central_hub.counts.traffic import ObservedTraffic, pack
from roadside.arrays import Interval
from roadside.labels import HEAVY, LIGHT, UNKNOWN
from roadside.messages.bin import Bin
from roadside.messages.message import utc
from roadside.messages.resend import HOUR_S

_LONGEST_BIN_S = HOUR_S


def read_site_traffic(db: Database, site_id: str, start_s: float, end_s: float) -> ObservedTraffic:
    """From vehicles. If the centre has none of the period, from the counts in its bins."""
    if has_only_bins(db, site_id, end_s):
        return _from_bins(read_bins(db, site_id, start_s, end_s))
    traffic = read_site_vehicles(db, site_id, start_s, end_s)
    return with_site_pair_notes(traffic, last_status(db, site_id).pair_lanes_m)


def read_site_vehicles(db: Database, site_id: str, start_s: float, end_s: float) -> ObservedTraffic:
    """A bin whose vehicles the centre does not hold is not observed, and a note says so."""
    with db.snapshot():
        held_from_s = _vehicles_held_from_s(db, site_id)
        bins = read_bins(db, site_id, start_s - _LONGEST_BIN_S, end_s)
        rows = db.query(
            "SELECT time_s, label, direction, speed_kmh, crowded FROM records WHERE site = ?"
            " AND record = 'vehicles' AND time_s >= ? AND time_s < ? AND NOT withdrawn"
            " ORDER BY time_s",
            *(site_id, start_s - FREE_HEADWAY_S, end_s),
        )
    labels, vehicles = pack(rows)
    notes = []
    if held_from_s is not None and start_s < held_from_s:
        day = f"{utc(held_from_s):%Y-%m-%d %H:%M} UTC"
        notes.append(f"The centre has only bins before {day}. They need a report of their own.")
        bins = [bin_ for bin_ in bins if bin_.start.timestamp() >= held_from_s]
    edges_s = np.array([(b.start.timestamp(), b.end.timestamp()) for b in bins]).reshape(-1, 2)
    held = np.diff(np.searchsorted(vehicles["time_s"], edges_s)).ravel()
    is_inside = (edges_s[:, 0] >= start_s) & (edges_s[:, 1] <= end_s)
    lacks = is_inside & (held < [(bin_.count or 0) * bin_.final for bin_ in bins])
    if lacks.any():
        notes.append(f"The centre lacks vehicles of {lacks.sum()} bins: they are not observed.")
    spans = (span for span, lacking in zip(bin_spans(bins), lacks, strict=True) if not lacking)
    classing = _classing_of(bin_ for bin_ in bins if bin_.end.timestamp() > start_s)
    traffic = ObservedTraffic(
        labels, vehicles, classing=classing, resolutions=_resolutions(bins), **join_intervals(spans)
    )
    return traffic.countable().within(start_s, end_s).noting(*notes)


def has_only_bins(db: Database, site_id: str, until_s: float) -> bool:
    if (held_from_s := _vehicles_held_from_s(db, site_id)) is None:
        return False
    return until_s <= held_from_s or first_vehicle_s(db, site_id) is None


def _from_bins(bins: Sequence[Bin]) -> ObservedTraffic:
    """Interval counts, with a row for each bin, direction and class."""
    rows, counts = [], []
    for bin_ in bins:
        for heading, flow in (bin_.directions or {"unknown": bin_}).items():
            for label, count in flow.classes.items():
                rows.append((bin_.start.timestamp(), label, heading, None, bin_.crowded))
                counts.append(count)
    lengths_s = {int((bin_.end - bin_.start).total_seconds()) for bin_ in bins}
    return ObservedTraffic(
        *pack(rows),
        counts=np.array(counts, np.int64),
        step_s=max(lengths_s, default=None),
        classing=_classing_of(bins),
        notes=("The centre has only bins of this period, so there are no speeds or headways.",),
        **join_intervals(bin_spans(bins)),
    )


def _vehicles_held_from_s(db: Database, site_id: str) -> float | None:
    """Earlier ones have been deleted, or were never sent. None if the centre has the first."""
    first_s = first_vehicle_s(db, site_id)
    return end_of_counts_before(db, site_id, math.inf if first_s is None else first_s)


def bin_spans(bins: Sequence[Bin]) -> Iterator[tuple[float, Mapping[str, Sequence[Interval]]]]:
    """Each bin's start and intervals."""
    for before, bin_ in zip([None, *bins], bins, strict=False):
        intervals = _inferred(bin_, before) if bin_.intervals is None else bin_.intervals
        yield bin_.start.timestamp(), intervals


def _classing_of(bins: Iterable[Bin]) -> Classing:
    return Classing.in_turn([part for part in map(_classing, bins) if part] or [Classing(UNTAUGHT)])


def _resolutions(bins: Sequence[Bin]) -> list[Resolution]:
    resolutions = []
    for given, (first, *_) in groupby(bins, lambda bin_: bin_.estimated_by):
        fields = dict(given) if given else {"gap_s": None}
        resolutions.append(Resolution(**fields, from_s=first.start.timestamp()))
    return resolutions


def _classing(bin_: Bin) -> Classing | None:
    """Release 0.1.0 does not say. Its starter knew only light and heavy, and was wrong."""
    if given := bin_.classed_by:
        from_s = given.trusted_from.timestamp() if given.trusted_from else -math.inf
        return Classing(given.model, given.checked, from_s)
    if bin_.classes and bin_.classes.keys() <= {LIGHT, HEAVY, UNKNOWN}:
        return Classing(UNTAUGHT, trusted_from_s=bin_.end.timestamp())
    return None


def _inferred(bin_: Bin, before: Bin | None) -> dict[str, list[Interval]]:
    """Release 0.1.0 says how much of a bin was observed, but not when."""
    length_s = (bin_.end - bin_.start).total_seconds()
    observed_s = bin_.coverage * length_s
    continues = before is not None and before.end == bin_.start and before.coverage > 0
    spans = {"observed": [(0.0, observed_s) if continues else (length_s - observed_s, length_s)]}
    flags = {"crowded": bin_.crowded, "jams": bin_.congested, "no_jams": bin_.congested is False}
    return spans | {name: [(0.0, length_s)] for name, is_set in flags.items() if is_set}
