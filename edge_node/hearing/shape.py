"""How a sound comes and goes, as numbers that say little of the microphone or the level.

A vehicle's sound swells and fades smoothly, in all bands at once, and is mostly noise. Barks,
steps and thunder start at a stroke, wind flutters, and birds, bells and voices are tones.
"""

import numpy as np
from numpy.typing import NDArray

from edge_node.hearing.events import Samples
from edge_node.hearing.spectra import RATE_HZ, power_spectra

FINE_WINDOW = 256  # 52 ms: a bark or a footstep spans only a few
STEPS = 63  # of those windows in an excerpt
BAND_EDGES_HZ = np.array([80, 200, 350, 550, 800, 1100, 1450, 1850, 2300])
MIDDLE = slice(21, 42)  # the second around the peak
# Anything this far under the peak is the site's noise, or none, and no part of the sound.
DEPTH = 10**-2.5

_EDGES = np.round(BAND_EDGES_HZ * FINE_WINDOW / RATE_HZ).astype(np.intp)
_BINS = slice(_EDGES[1], _EDGES[-1])


def _smoother(length: int, spread: float) -> NDArray[np.float32]:
    places = np.arange(length)
    weights = np.exp(-0.5 * ((places[:, None] - places) / spread) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_OVER_TIME = _smoother(STEPS, 3.0)
_OVER_BINS = _smoother(_EDGES[-1] - _EDGES[1], 3.0)


def shape_of(sound: Samples) -> NDArray[np.float32]:
    spectra = power_spectra(sound, FINE_WINDOW)
    # Near a recording's ends the excerpt is short; its first and last windows stand in.
    spectra = spectra.take(np.arange(STEPS) + (len(spectra) - STEPS) // 2, axis=0, mode="clip")
    bands = np.add.reduceat(spectra[:, : _EDGES[-1]], _EDGES[:-1], axis=1)
    power = bands[:, 1:].sum(axis=1)
    top = power[MIDDLE].sum() / 21 + 1e-20
    bands /= top
    tops = bands[MIDDLE].sum(axis=0) / 21 + DEPTH / 10
    level = np.log(power / top + DEPTH)
    levels = np.log(bands / tops + DEPTH)
    course = _OVER_TIME @ level
    courses = _OVER_TIME @ levels
    weight = np.exp(course)
    weight /= weight.sum()

    flutters = levels - courses
    common = flutters[:, 1:].sum(axis=1) / 7
    steps = level[2:] - level[:-2]
    slopes = course[3:] - course[:-3]
    swells = courses[31] - (courses[4] + courses[-5]) / 2
    wander = courses[:, 1:] - course[:, None]

    bins = spectra[:, _BINS] / top + DEPTH / 1000
    spectrum = weight @ bins
    lines = np.log(spectrum / (_OVER_BINS @ spectrum))
    whitened = bins / spectrum
    flecks = np.log(whitened.mean(axis=1)) - np.log(whitened).mean(axis=1)

    spreads = np.array(
        [
            weight @ (level - course) ** 2,
            weight @ common**2,
            weight @ flutters[:, 0] ** 2,
            weight @ (flutters[:, 1:3] ** 2).sum(axis=1),
            weight @ (flutters[:, -3:] ** 2).sum(axis=1),
            weight @ (wander**2).sum(axis=1),
            weight @ flecks,
            lines @ lines,
            lines.max(),
            steps[10:40].max(),
            -steps[22:52].min(),
            slopes.max(),
            -slopes.min(),
            power[MIDDLE].max() / top - 1,
        ]
    )
    outline = course[[3, 13, 22, 31, 40, 49, 59]]
    rises = [swells[0], swells[1:].min(), swells[1:].max(), swells[-2:].sum() / 2 - swells[1]]
    return np.concatenate(
        [np.log(np.maximum(spreads, 1e-3)), outline, rises, np.log(tops)], dtype=np.float32
    )
