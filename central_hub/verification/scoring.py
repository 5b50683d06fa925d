"""From sightings to errors: by class, direction and bin, and of speed. No I/O."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

import numpy as np

from central_hub.counts.coverage import Intervals, seconds_within
from central_hub.counts.local_time import bin_edges
from central_hub.counts.traffic import HEADINGS
from central_hub.verification.results import (
    BinResult,
    Check,
    GroupResult,
    Measured,
    SpeedResult,
    Tolerances,
    Z,
    check,
    count_error,
    share,
)
from central_hub.verification.sightings import ABSENT, NO_HEADING, Rows
from roadside.arrays import Floats, Ints
from roadside.labels import ROLL_UP, UNKNOWN, kind_of


def label_codes(*sides: Sequence[str]) -> dict[str, int]:
    """For the labels of all sides, their groups and `unknown`, in alphabetical order."""
    labels = {UNKNOWN, *(label for side in sides for label in side)}
    labels |= {kind_of(label) or label for label in labels}
    return {label: code for code, label in enumerate(sorted(labels), ABSENT + 1)}


def in_common_classes(rows: Rows, codes: dict[str, int], by_group: bool) -> Rows:
    """Where the reference says only `heavy`, any heavy class is right."""
    groups = np.array([ABSENT, *(codes[kind_of(label) or label] for label in codes)])
    wider = np.array([-1, *(codes.get(ROLL_UP.get(label, ""), -1) for label in codes)])
    rows = rows.copy()
    seen, heard = rows["tallied"]["label"], rows["counted"]["label"]
    grouped = by_group | (seen == wider[heard])
    for labels in seen, heard:
        labels[grouped] = groups[labels[grouped]]
    return rows


def checks_of(
    rows: Rows, codes: dict[str, int], tolerances: Tolerances, paired: bool, classed: bool
) -> Iterator[Check]:
    whole = results_by(rows, "heading", [""] * len(HEADINGS), paired)[""]
    assert whole.count_error
    yield check("count_error", whole.count_error, tolerances.count_error)
    if whole.recall:
        yield check("found", whole.recall, tolerances.found)
    pairs = rows[(rows["tallied"]["label"] != ABSENT) & (rows["counted"]["label"] != ABSENT)]
    seen, heard = pairs["tallied"], pairs["counted"]
    classes = (seen["label"] == heard["label"])[seen["label"] != codes[UNKNOWN]]
    if classed and len(classes):
        yield check("classed", share(int(classes.sum()), len(classes)), tolerances.classed)
    are_directed = (seen["heading"] != NO_HEADING) & (heard["heading"] != NO_HEADING)
    if len(ways := (seen["heading"] == heard["heading"])[are_directed]):
        yield check("direction", share(int(ways.sum()), len(ways)), tolerances.direction)


def results_by(
    rows: Rows, field: str, names: Sequence[str], paired: bool
) -> dict[str, GroupResult]:
    """`names` are those of the field's values."""
    results = {}
    for name in sorted(set(names)):
        is_named = np.array([each == name for each in names])
        sides = rows["tallied"], rows["counted"]
        seen, heard = (is_named[side[field]] & (side["label"] != ABSENT) for side in sides)
        if not (either := seen | heard).any():
            continue
        tallied, counted = seen * sides[0]["weight"], heard * sides[1]["weight"]
        theirs, ours, right = int(tallied.sum()), int(counted.sum()), int((seen & heard).sum())
        if paired:
            variance: float = theirs + ours - 2 * right
        else:
            variance = _variance(rows["time_s"][either], (counted - tallied)[either])
        error = count_error(theirs, ours, variance) if theirs else None
        recall = share(right, theirs) if theirs and paired else None
        results[name] = GroupResult(theirs, ours, error, recall)
    return results


def _variance(starts_s: Floats, excess: Ints) -> float:
    """Of the sum over intervals: from their scatter, but at least that of the mistakes seen."""
    each = np.bincount(np.unique_inverse(starts_s).inverse_indices, excess)
    return max(abs(each).sum(), len(each) * each.var(ddof=1) if len(each) > 1 else 0)


def confusion_of(rows: Rows, codes: dict[str, int]) -> dict[str, dict[str, int]]:
    cells = np.zeros((len(codes) + 1, len(codes) + 1), int)
    np.add.at(cells, (rows["tallied"]["label"], rows["counted"]["label"]), 1)
    used = [(name, at) for name, at in codes.items() if cells[at].any() or cells[:, at].any()]
    return {
        seen: {heard: int(cells[row, column]) for heard, column in (*used, ("(missed)", ABSENT))}
        for seen, row in (*used, ("(not tallied)", ABSENT))
    }


def bins_of(
    rows: Rows, compared: Intervals, width_s: int, zone: tzinfo, shift_s: int
) -> list[BinResult]:
    """Those with some compared time. `shift_s` moves their edges onto a reference's intervals."""
    edges_s = bin_edges(compared[0, 0] - shift_s, compared[-1, 1] - shift_s, width_s, zone)
    edges_s += shift_s
    weights = rows["tallied"]["weight"], rows["counted"]["weight"]
    totals = (np.histogram(rows["time_s"], edges_s, weights=own)[0].tolist() for own in weights)
    edges = [datetime.fromtimestamp(edge_s, zone) for edge_s in edges_s.tolist()]
    each = zip(edges, edges[1:], *totals, seconds_within(compared, edges_s), strict=False)
    return [
        BinResult(start, end, theirs, ours, (ours - theirs) / theirs if theirs else None)
        for start, end, theirs, ours, seconds in each
        if seconds > 0
    ]


def paired_speeds_kmh(rows: Rows) -> Floats:
    """A row for each vehicle: the reference's speed, and ours."""
    speeds = np.c_[rows["tallied"]["speed_kmh"], rows["counted"]["speed_kmh"]]
    return speeds[(speeds > 0).all(axis=1)]


def speed_of(speeds_kmh: Floats) -> SpeedResult | None:
    if len(speeds_kmh) < 2:
        return None
    errors = speeds_kmh[:, 1] - speeds_kmh[:, 0]
    mean, margin = float(errors.mean()), Z * float(errors.std(ddof=1)) / len(errors) ** 0.5
    return SpeedResult(
        len(errors),
        Measured(mean, mean - margin, mean + margin),
        float(abs(errors).mean()),
        *speeds_kmh.mean(axis=0).tolist(),
        *np.percentile(speeds_kmh, 85, axis=0).tolist(),
    )
