"""Counting on a real road

`passby replay` with no options, on three hours of one two-way road, recorded with one microphone by
B. P. Putta and S. M. Kandula. The true times come from a camera, and a match is within 1 s. No
shipped model was trained on this road. The baseline, level peaks, counts the peaks of the smoothed
sound level from 200 to 2300 Hz (`testkit/level_peaks.py`). It is how the script in the speed
figures finds passes. This road has no classes, so that script's SVC has nothing to add.

Both were tuned on hours 07 and 08, so **hour 09 is the test**. For the taught rows,
`passby train` gets the 29 minutes of hour 08 with five different tallies. Their taps are 1 s late
with a spread of 0.4 s, and a tenth are missed. Each model then counts hour 09.

Only the sound around vehicles was recorded. Longer silences are cut to 10 s and filled with noise,
so both methods make fewer false counts here than in a whole day outdoors. Some gaps under 1 s may
be one vehicle that the camera logged twice.
"""

import csv
import json
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

from testkit.harness import DATA, PASSBY, Figure, cost_of
from testkit.level_peaks import ROAD_PROMINENCE_DB, level_peaks
from testkit.scoring import CountedVehicle, Score, score
from testkit.tallies import faulty_taps

_GAPS_S = (0, 1, 2, 3, 5, np.inf)


def measure() -> Iterator[Figure]:
    recordings = sorted((DATA / "road").glob("*.ogg"))
    ours, peaks = [], []
    for path in recordings:
        ours.append(_replayed(path))
        sound, rate_hz = soundfile.read(path, dtype="float32")
        peaks.append(score(_truth(path), level_peaks(sound, rate_hz, ROAD_PROMINENCE_DB)))

    yield _counts("All hours", ours, peaks)
    for path, our_hour, peaks_hour in zip(recordings, ours, peaks, strict=True):
        target = "0.94, 6%" if path == recordings[-1] else ""
        yield _counts(f"Hour {path.stem.removeprefix('hour')}", [our_hour], [peaks_hour], target)
    for seed in range(5):
        taught = _replayed_after_teaching(*recordings[-2:], seed)
        yield _counts(f"Hour 09 after tally {seed + 1}", [taught], peaks[-1:], "0.95, 3%")
    for low_s, high_s in pairwise(_GAPS_S):
        found, rival = (_found_with_gap(scores, low_s, high_s) for scores in (ours, peaks))
        gap = f"{low_s} to {high_s} s" if high_s < np.inf else f"{low_s} s or more"
        what = f"Recall, of {len(found)} vehicles with the nearest other one {gap} away"
        yield Figure(what, "real", f"{np.mean(found):.0%}", "", f"level peaks {np.mean(rival):.0%}")


def _truth(recording: Path) -> list[CountedVehicle]:
    with recording.with_suffix(".csv").open(newline="") as file:
        return [CountedVehicle.of(row) for row in csv.DictReader(file)]


def _replayed(recording: Path, *options: object) -> Score:
    votes = cost_of(*PASSBY, "replay", recording, "--json", *options).output.splitlines()
    return score(_truth(recording), list(map(json.loads, votes)))


def _replayed_after_teaching(tallied: Path, recording: Path, seed: int) -> Score:
    with tempfile.TemporaryDirectory() as folder:
        tally, model = Path(folder, "tally.csv"), Path(folder, "road.onnx")
        rows = [f"{tap.time_s:.2f},{tap.label}" for tap in faulty_taps(_truth(tallied), seed)]
        tally.write_text("\n".join(["offset_s,label", *rows]))
        cost_of(*PASSBY, "train", tallied, "--labels", tally, "--out", model)
        return _replayed(recording, "--model", model)


def _counts(name: str, ours: Sequence[Score], peaks: Sequence[Score], target: str = "") -> Figure:
    vehicles = sum(len(each.truth) for each in ours)

    def summary(scores: Sequence[Score]) -> str:
        matched = sum(len(each.pairs) for each in scores)
        counted = sum(len(each.found) for each in scores)
        return f"{2 * matched / (vehicles + counted):.3f}, {counted / vehicles - 1:+.1%}"

    what = f"{name}, {vehicles} vehicles: count F1, count error"
    return Figure(what, "real", summary(ours), target, f"level peaks {summary(peaks)}")


def _found_with_gap(scores: Sequence[Score], low_s: float, high_s: float) -> list[bool]:
    """For each true vehicle whose nearest neighbour is that far away, whether it was found."""
    found = []
    for each in scores:
        times_s = np.array([vehicle.offset_s for vehicle in each.truth])
        gaps_s = np.sort(abs(times_s[:, None] - times_s))[:, 1]  # the first is to itself
        matched = {true for true, _ in each.pairs}
        found += [at in matched for at in np.flatnonzero((low_s <= gaps_s) & (gaps_s < high_s))]
    return found
