"""The real clips that scenes are assembled from, at 4960 Hz."""

import csv
from functools import cache

import numpy as np

from edge_node.detection.events import Samples
from edge_node.detection.spectra import FRAME_S, RATE_HZ, band_power
from edge_node.recordings.reading import read_clip
from passby.simulator.mixing import LEVEL_BAND_HZ
from testkit.harness import DATA


def listed(folder: str) -> list[dict[str, str]]:
    with (DATA / folder / "clips.csv").open(newline="") as file:
        return [row | {"path": f"{folder}/{row['path']}"} for row in csv.DictReader(file)]


@cache
def clip_at(path: str) -> Samples:
    return read_clip(DATA / path)


def loudest(samples: Samples) -> tuple[float, float]:
    """The time and amplitude of the loudest half second."""
    power = np.convolve(band_power(samples, LEVEL_BAND_HZ), np.ones(3) / 3, "same")
    return (power.argmax() + 0.55) * FRAME_S, float(np.sqrt(power.max() + 1e-20))


def tapered(samples: Samples, taper_s: float) -> Samples:
    """The clip with faded ends, and its loudest half second at full scale."""
    from_end = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    fade = np.sin(np.pi / 2 * np.minimum(from_end / (taper_s * RATE_HZ), 1), dtype=np.float32) ** 2
    faded = (samples - samples.mean()) * fade
    return faded / loudest(faded)[1]
