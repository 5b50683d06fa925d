"""How a sound comes and goes, as numbers that say little of the microphone or the level.

A vehicle's sound swells and fades smoothly, in all bands at once, and is mostly noise. Barks,
steps and thunder start at a stroke, wind flutters, and birds, bells and voices are tones.
"""

import math

import numpy as np

from edge_node.detection.events import Pass, Samples
from edge_node.detection.spectra import FRAME_S, RATE_HZ, SILENCE, power_spectra
from roadside.arrays import Floats32

FINE_WINDOW = 256  # 52 ms: a bark or a footstep spans only a few
STEPS = 63  # of those windows in an excerpt
BAND_EDGES_HZ = np.array([80, 200, 350, 550, 800, 1100, 1450, 1850, 2300])
MIDDLE = slice(21, 42)  # the second around the peak
# Anything this far under the peak is the site's noise, or none, and no part of the sound.
DEPTH_DB = 25
DEPTH = 10 ** (-DEPTH_DB / 10)

_EDGES = np.round(BAND_EDGES_HZ * FINE_WINDOW / RATE_HZ).astype(np.intp)
_NEIGHBOURS = (np.arange(STEPS)[:, None] + np.arange(-2, 3)).clip(0, STEPS - 1)
_FLANKS = 31 + np.outer((-1, 1), (9, 18, 28))
_TONE_SAMPLES = 3300  # either side of the peak: seven full windows
_TONE_BINS = slice(5, 475)  # to 2300 Hz
_BOX = np.full(15, 1 / 15, np.float32)
_BINS = slice(_EDGES[1], _EDGES[-1])


def _smoother(length: int, spread: float) -> Floats32:
    places = np.arange(length)
    weights = np.exp(-0.5 * ((places[:, None] - places) / spread) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_OVER_TIME = _smoother(STEPS, 3.0)
_OVER_BINS = _smoother(_EDGES[-1] - _EDGES[1], 3.0)


def shape_of(pass_: Pass) -> Floats32:
    sound = pass_.excerpt["microphone"]
    return np.concatenate([_envelope(sound), _tonality(sound), _context(pass_)], dtype=np.float32)


def _tonality(sound: Samples) -> Floats32:
    """How far narrow lines stand out of the spectrum at the peak: low, middle and high."""
    spare = max(0, len(sound) // 2 - _TONE_SAMPLES)
    spectrum = power_spectra(sound[spare : len(sound) - spare])[:, _TONE_BINS].sum(axis=0)
    levels = np.log(spectrum + spectrum[30:].sum() * 2e-6 + SILENCE)
    lines = levels[7:-7] - np.convolve(levels, _BOX, "valid")
    return np.log(np.add.reduceat(lines**2, (0, 70, 200)) + 0.1)


def _context(pass_: Pass) -> list[float]:
    """What the detector knows from beyond the excerpt: the floor, and the approach."""
    envelope_db = pass_.envelope_db
    earlier = (
        max(0, round((before_s - pass_.envelope_start_s) / FRAME_S)) for before_s in (-2, -2.8)
    )
    climbs_db = (min(DEPTH_DB, (pass_.level_db or 0) - envelope_db[frame]) for frame in earlier)
    return [
        math.log(min(pass_.rise_db, DEPTH_DB)),
        math.log(min(pass_.width_s, 6)),
        *(math.asinh(climb_db / 2) for climb_db in climbs_db),
    ]


def _envelope(sound: Samples) -> Floats32:
    spectra = power_spectra(sound, FINE_WINDOW)
    # Near a recording's ends the excerpt is short; its first and last windows stand in.
    spectra = spectra.take(np.arange(STEPS) + (len(spectra) - STEPS) // 2, axis=0, mode="clip")
    bands = np.add.reduceat(spectra[:, : _EDGES[-1]], _EDGES[:-1], axis=1)
    power = bands[:, 1:].sum(axis=1)
    # A stone or a manhole cover clicks under a passing car, so the envelope leaves clicks out.
    steady = np.minimum(power, 2 * np.sort(power[_NEIGHBOURS], axis=1)[:, 2]) + SILENCE
    top = steady[MIDDLE].sum() / 21
    scale = (steady / (power + SILENCE) / top)[:, None]
    bands *= scale
    tops = bands[MIDDLE].sum(axis=0) / 21 + DEPTH / 10
    level = np.log(steady / top + DEPTH)
    levels = np.log(bands / tops + DEPTH)
    envelope = _OVER_TIME @ level
    band_envelopes = _OVER_TIME @ levels
    weight = np.exp(envelope)
    weight /= weight.sum()

    residuals = levels - band_envelopes
    residual_power = weight @ residuals**2
    slopes = envelope[3:] - envelope[:-3]
    drops = envelope[31] - envelope[_FLANKS]
    ranked = np.sort(envelope)
    swells = band_envelopes[31] - (band_envelopes[4] + band_envelopes[-5]) / 2

    bins = spectra[:, _BINS] * scale + DEPTH / 1000
    spectrum = weight @ bins
    lines = np.log(spectrum / (_OVER_BINS @ spectrum))
    whitened = bins / spectrum
    crests = np.log(whitened.sum(axis=1) / len(lines)) - np.log(whitened).sum(axis=1) / len(lines)

    spreads = np.array(
        [
            weight @ (level - envelope) ** 2,
            weight @ residuals[:, 1:].sum(axis=1) ** 2,
            power.sum() / steady.sum() - 0.97,
            residual_power[0],
            residual_power[1] + residual_power[2],
            residual_power[-3:].sum(),
            (weight @ (band_envelopes[:, 1:] - envelope[:, None]) ** 2).sum(),
            weight @ crests,
            lines @ lines,
            lines.max(),
            slopes.max() + 0.1,
            0.1 - slopes.min(),
            weight[3:] @ np.abs(slopes),
            *(ranked[-1] - ranked[[48, 38, 25, 6]]),
        ]
    )
    rises = [
        swells[0],
        swells[1:].min(),
        swells[1:].max(),
        swells[-2] - swells[1],
    ]
    outline = np.arcsinh(4 * np.concatenate([drops.min(axis=0), drops.max(axis=0), rises]))
    return np.concatenate(
        [np.log(np.maximum(spreads, 1e-3)), outline, np.log(tops)], dtype=np.float32
    )
