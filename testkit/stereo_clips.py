"""The real two-microphone city clips, and how votes on them are scored."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import soundfile

from edge_node.detection.events import Samples
from edge_node.detection.spectra import band_power, resample
from passby.simulator.mixing import LEVEL_BAND_HZ
from roadside.messages.vote import Vote
from testkit.harness import DATA
from testkit.queue_scenes import joined
from testkit.real_arrivals import Split

SPACING_M = 0.24
MARGIN_S = 0.5  # a span is the time in the camera's view, which may end before the closest point
_OPPOSITE = {"forward": "backward", "backward": "forward", "": ""}


def score_clips(split: Split, detect: Callable[[np.ndarray, int], Sequence[Vote]]) -> Counter[str]:
    """Each clip is heard twice, once with its channels swapped.

    Counts the `vehicles` that have a direction, those `found`, and those `right` in direction;
    and in fully labelled clips the `votes`, and those that are `stray`.
    """
    counts: Counter[str] = Counter()
    for name, rows in _events(split).items():
        sound, rate_hz = soundfile.read(DATA / "stereo" / name)
        swapped = [row | {"direction": _OPPOSITE[row["direction"]]} for row in rows]
        counts += _score(rows, detect(sound, rate_hz))
        counts += _score(swapped, detect(sound[:, ::-1], rate_hz))
    return counts


def city_street(split: Split, seed: int, seconds: float) -> Samples:
    """Two columns at 4960 Hz: the clips in random order, with their backgrounds at one level."""
    clips = []
    for name in _events(split):
        sound, rate_hz = soundfile.read(DATA / "stereo" / name, dtype="float32")
        sound = resample(sound, rate_hz)
        background = np.quantile(band_power(sound[:, 0], LEVEL_BAND_HZ), 0.3)
        clips.append(0.01 * sound / np.sqrt(background))
    order = np.random.default_rng(seed).integers(len(clips), size=round(seconds / 7.5))
    return np.column_stack(
        [joined([clips[at][:, side] for at in order], seconds) for side in (0, 1)]
    )


def _events(split: Split) -> dict[str, list[dict[str, str]]]:
    """By clip. Sites alternate between the splits."""
    clips = defaultdict(list)
    with (DATA / "stereo" / "events.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            clips[row["path"]].append(row)
    sites = sorted({name.split("_")[0] for name in clips})[split == "test" :: 2]
    return {name: rows for name, rows in clips.items() if name.split("_")[0] in sites}


def _score(rows: list[dict[str, str]], votes: Sequence[Vote]) -> Counter[str]:
    """A vehicle takes the free vote nearest to its middle, whatever that vote's direction."""
    counts: Counter[str] = Counter()
    free = list(votes)
    for row in sorted(
        (row for row in rows if row["start_s"]), key=lambda row: not row["direction"]
    ):
        start_s, end_s = float(row["start_s"]), float(row["end_s"])
        apart_s = [abs(vote.time.timestamp() - (start_s + end_s) / 2) for vote in free]
        is_found = min(apart_s, default=np.inf) <= (end_s - start_s) / 2 + MARGIN_S
        vote = free.pop(int(np.argmin(apart_s))) if is_found else None
        if row["direction"]:
            is_right = vote is not None and vote.direction == row["direction"]
            counts.update(vehicles=1, found=int(is_found), right=int(is_right))
    if rows[0]["others_too"] == "0":
        counts.update(votes=len(votes), stray=len(free))
    return counts
