"""Made-up passes whose classes are easy to tell apart."""

import numpy as np

from edge_node.detection.spectra import RATE_HZ

ENGINES_HZ = {"car": 90, "bus": 45, "background": 700}


def made_pass(label, seed, seconds=3.0, late_s=0.0, rate_hz=RATE_HZ):
    """Noise and an engine's note, rising and falling."""
    random = np.random.default_rng(seed)
    times_s = np.arange(round(seconds * rate_hz)) / rate_hz - seconds / 2 - late_s
    hiss = random.normal(0, np.sqrt(rate_hz / RATE_HZ), len(times_s))
    engine = np.sin(2 * np.pi * ENGINES_HZ[label] * random.uniform(0.9, 1.1) * times_s)
    nearness = 1 / np.hypot(1, times_s / random.uniform(0.4, 0.8))
    return (random.uniform(0.01, 0.03) * (hiss + 2 * engine) * nearness).astype(np.float32)
