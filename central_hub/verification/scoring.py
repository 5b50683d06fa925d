"""From sightings to errors: by class, direction and bin, and of speed. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import cache

import numpy as np

from central_hub.counts.coverage import Intervals, seconds_within
from central_hub.counts.local_time import bin_edges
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
from central_hub.verification.sightings import NO_HEADING, Seen, Sighting
from roadside.arrays import Floats
from roadside.labels import ROLL_UP, UNKNOWN, kind_of


def in_common_classes(rows: Sequence[Sighting], by_group: bool) -> list[Sighting]:
    """Where the reference says only `heavy`, any heavy class is right."""
    group_of = cache(lambda label: kind_of(label) or label)

    def grouped(seen: Seen | None) -> Seen | None:
        return seen and seen._replace(label=group_of(seen.label))

    def is_coarser(row: Sighting) -> bool:
        _, seen, heard = row
        return bool(seen and heard and seen.label == ROLL_UP.get(heard.label))

    return [
        Sighting(row.time_s, grouped(row.tallied), grouped(row.counted))
        if by_group or is_coarser(row)
        else row
        for row in rows
    ]


def pairs_in(rows: Sequence[Sighting]) -> list[tuple[Seen, Seen]]:
    return [(seen, heard) for _, seen, heard in rows if seen and heard]


def checks_of(
    rows: Sequence[Sighting], tolerances: Tolerances, paired: bool, classed: bool
) -> Iterator[Check]:
    whole = results_by(rows, lambda seen: "", paired)[""]
    assert whole.count_error
    yield check("count_error", whole.count_error, tolerances.count_error)
    if whole.recall:
        yield check("found", whole.recall, tolerances.found)
    pairs = pairs_in(rows)
    classes = [seen.label == heard.label for seen, heard in pairs if seen.label != UNKNOWN]
    if classed and classes:
        yield check("classed", share(sum(classes), len(classes)), tolerances.classed)
    headings = [(seen.heading, heard.heading) for seen, heard in pairs]
    if ways := [seen == heard for seen, heard in headings if NO_HEADING not in (seen, heard)]:
        yield check("direction", share(sum(ways), len(ways)), tolerances.direction)


def results_by(
    rows: Sequence[Sighting], name_of: Callable[[Seen], str], paired: bool
) -> dict[str, GroupResult]:
    tallied, counted, right = Counter[str](), Counter[str](), Counter[str]()
    excess: dict[str, Counter[float]] = defaultdict(Counter)  # in each interval
    for time_s, seen, heard in rows:
        for side, totals, sign in (seen, tallied, -1), (heard, counted, 1):
            if side:
                totals[name_of(side)] += side.weight
                if not paired:
                    excess[name_of(side)][time_s] += sign * side.weight
        if seen and heard and name_of(seen) == name_of(heard):
            right[name_of(seen)] += 1
    results = {}
    for name in sorted(tallied.keys() | counted.keys()):
        theirs, ours = tallied[name], counted[name]
        variance = theirs + ours - 2 * right[name] if paired else _variance(excess[name])
        error = count_error(theirs, ours, variance) if theirs else None
        recall = share(right[name], theirs) if theirs and paired else None
        results[name] = GroupResult(theirs, ours, error, recall)
    return results


def _variance(excess: Counter[float]) -> float:
    """Of the sum over intervals: from their scatter, but at least that of the mistakes seen."""
    each = np.array(list(excess.values()), float)
    return max(abs(each).sum(), len(each) * each.var(ddof=1) if len(each) > 1 else 0)


def confusion_of(rows: Sequence[Sighting]) -> dict[str, dict[str, int]]:
    cells = Counter((seen and seen.label, heard and heard.label) for _, seen, heard in rows)
    labels = sorted({label for cell in cells for label in cell if label})
    return {
        seen or "(not tallied)": {
            heard or "(missed)": cells[seen, heard] for heard in (*labels, None)
        }
        for seen in (*labels, None)
    }


def bins_of(
    rows: Sequence[Sighting], compared: Intervals, width_s: int, zone: tzinfo, shift_s: int
) -> list[BinResult]:
    """Those with some compared time. `shift_s` moves their edges onto a reference's intervals."""
    edges_s = bin_edges(compared[0, 0] - shift_s, compared[-1, 1] - shift_s, width_s, zone)
    edges_s += shift_s
    times_s = [row.time_s for row in rows]
    tallied = [seen.weight if seen else 0 for _, seen, _ in rows]
    counted = [heard.weight if heard else 0 for _, _, heard in rows]
    totals = (np.histogram(times_s, edges_s, weights=own)[0].tolist() for own in (tallied, counted))
    edges = [datetime.fromtimestamp(edge_s, zone) for edge_s in edges_s.tolist()]
    each = zip(edges, edges[1:], *totals, seconds_within(compared, edges_s), strict=False)
    return [
        BinResult(start, end, theirs, ours, (ours - theirs) / theirs if theirs else None)
        for start, end, theirs, ours, seconds in each
        if seconds > 0
    ]


def paired_speeds_kmh(rows: Sequence[Sighting]) -> Floats:
    """A row for each vehicle: the reference's speed, and ours."""
    speeds = np.array([(seen.speed_kmh, heard.speed_kmh) for seen, heard in pairs_in(rows)])
    speeds = speeds.reshape(-1, 2)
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
