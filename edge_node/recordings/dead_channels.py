"""Which channels of a recording have a microphone on them, judged from a few short probes."""

from collections.abc import Iterable

import numpy as np

from edge_node.detection.spectra import SILENCE

BAND_HZ = 200, 2300  # where tyres are heard, and neither hum nor a geophone is
PROBE_S, PROBE_EVERY_S, MOST_PROBES = 0.1, 1.0, 60
# The probes of steady hiss span about 1.5 dB. Any passing vehicle gives far more.
STEADY_DB, VARYING_DB = 3.0, 6.0
# An input this far under another holds only crosstalk. A safety track is 12 to 20 dB down.
CROSSTALK_DB = 35.0
SILENCE_DB = 10 * np.log10(SILENCE)


def probe_starts_s(duration_s: float) -> list[float]:
    """Spread over the sound. Not at its start, where a recorder may click."""
    step_s = max(PROBE_EVERY_S, duration_s / MOST_PROBES)
    return np.arange(PROBE_EVERY_S, duration_s - PROBE_S, step_s).tolist()


def levels_of(probes: Iterable[np.ndarray], rate_hz: float, channel_count: int) -> np.ndarray:
    """The lowest and the highest level in dB, as two rows with a column for each channel."""
    length = min(round(PROBE_S * rate_hz), 8192)
    band = slice(*np.searchsorted(np.fft.rfftfreq(length, 1 / rate_hz), BAND_HZ))
    whole = [probe[:length].T.astype(np.float32) for probe in probes if len(probe) >= length]
    if not whole:
        return np.zeros((2, channel_count))
    tapered = np.array(whole) * np.hanning(length).astype(np.float32)
    spectra = np.fft.rfft(tapered, norm="ortho")[..., band]
    levels_db = 10 * np.log10(np.sum(np.abs(spectra) ** 2, axis=-1) / length + SILENCE)
    return np.array([levels_db.min(axis=0), levels_db.max(axis=0)])


def varying(levels_db: np.ndarray) -> np.ndarray:
    return levels_db[1] - levels_db[0] > VARYING_DB


def dead(levels_db: np.ndarray) -> np.ndarray:
    """For each channel, whether it stays steady while another hears something."""
    return (levels_db[1] - levels_db[0] < STEADY_DB) & varying(levels_db).any()


def first_live(levels_db: np.ndarray) -> int | None:
    """Counting from 0. None if no channel shows itself better than the first."""
    faint = levels_db[1] < levels_db[1].max() - CROSSTALK_DB
    first = int(np.argmin(dead(levels_db) | faint))
    return first if first or varying(levels_db)[0] else None
