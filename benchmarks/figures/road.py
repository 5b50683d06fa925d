"""Counting on a real road

`passby replay` with no options, on three hours of one two-way road, recorded with one microphone by
B. P. Putta and S. M. Kandula. The true times come from a camera, and a match is within 1 s. No
shipped model was trained on this road. The baseline, level peaks, counts the peaks of the smoothed
sound level from 200 to 2300 Hz (`testkit/level_peaks.py`). Its settings were chosen on this road.

Only the sound around vehicles was recorded. Longer silences are cut to 10 s and filled with noise,
so both methods make fewer false counts here than in a whole day outdoors. Some gaps under 1 s may
be one vehicle that the camera logged twice.
"""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import soundfile

from testkit.harness import DATA, PASSBY, Figure, cost_of
from testkit.level_peaks import level_peaks
from testkit.scoring import Score, score

_GAPS_S = (0, 1, 2, 3, 5, np.inf)


def measure() -> Iterator[Figure]:
    recordings = sorted((DATA / "road").glob("*.ogg"))
    ours, peaks = [], []
    for path in recordings:
        with path.with_suffix(".csv").open(newline="") as file:
            truth = list(csv.DictReader(file))
        votes = cost_of(*PASSBY, "replay", path, "--json").output.splitlines()
        ours.append(score(truth, list(map(json.loads, votes))))
        peaks.append(score(truth, level_peaks(*soundfile.read(path, dtype="float32"))))

    yield _counts("All hours", ours, peaks)
    for path, our_hour, peaks_hour in zip(recordings, ours, peaks, strict=True):
        yield _counts(f"Hour {path.stem.removeprefix('hour')}", [our_hour], [peaks_hour])
    for low_s, high_s in pairwise(_GAPS_S):
        found, rival = (_found_with_gap(scores, low_s, high_s) for scores in (ours, peaks))
        gap = f"{low_s} to {high_s} s" if high_s < np.inf else f"{low_s} s or more"
        what = f"Recall, of {len(found)} vehicles with the nearest other one {gap} away"
        yield Figure(what, "real", f"{np.mean(found):.0%}", "", f"level peaks {np.mean(rival):.0%}")


def _counts(name: str, ours: Sequence[Score], peaks: Sequence[Score]) -> Figure:
    vehicles = sum(len(each.truth) for each in ours)

    def summary(scores: Sequence[Score]) -> str:
        matched = sum(len(each.pairs) for each in scores)
        counted = sum(len(each.found) for each in scores)
        return f"{2 * matched / (vehicles + counted):.3f}, {counted / vehicles - 1:+.0%}"

    what = f"{name}, {vehicles} vehicles: count F1, count error"
    return Figure(what, "real", summary(ours), "", f"level peaks {summary(peaks)}")


def _found_with_gap(scores: Sequence[Score], low_s: float, high_s: float) -> list[bool]:
    """For each true vehicle whose nearest neighbour is that far away, whether it was found."""
    found = []
    for each in scores:
        times_s = np.array([vehicle.offset_s for vehicle in each.truth])
        gaps_s = np.sort(abs(times_s[:, None] - times_s))[:, 1]  # the first is to itself
        matched = {true for true, _ in each.pairs}
        found += [at in matched for at in np.flatnonzero((low_s <= gaps_s) & (gaps_s < high_s))]
    return found
