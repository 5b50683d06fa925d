"""A street, and a road behind it whose quieter passes are not to be counted."""

from functools import cache

import numpy as np
from scipy.signal import butter, sosfilt

from edge_node.detection.spectra import RATE_HZ

SECONDS = 900


@cache
def two_roads(seed):
    """The sound, and the times of the street's vehicles."""
    random = np.random.default_rng(seed)
    times_s = np.cumsum(random.uniform(4, 9, 130))
    near = random.random(len(times_s)) < 0.7
    steps_s = np.arange(SECONDS * 40) / 40
    powers = 10 ** ((random.normal(0, 1.5, len(near)) - 11 * ~near) / 10)
    swell = (powers / (1 + ((steps_s[:, None] - times_s) / 0.5) ** 2)).sum(axis=1)
    band = butter(1, (300, 1400), "band", fs=RATE_HZ, output="sos")
    tyres = sosfilt(band, random.normal(0, 0.05, SECONDS * RATE_HZ))
    sound = np.float32(tyres * np.sqrt(swell + 0.002).repeat(RATE_HZ // 40))
    return sound, times_s[near & (times_s < SECONDS - 5)]


def late_taps_s(times_s):
    """A tenth are missed."""
    random = np.random.default_rng(0)
    return np.sort(random.normal(times_s + 1, 0.4)[random.random(len(times_s)) > 0.1]).tolist()
