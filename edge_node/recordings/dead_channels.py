"""Which channels of a recording have a microphone on them, judged from a few short probes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from edge_node.detection.spectra import SILENCE
from edge_node.recordings.reading import Recording

BAND_HZ = 200, 2300  # where tyres are heard, and neither hum nor a geophone is
PROBE_S, PROBE_EVERY_S, MOST_PROBES = 0.1, 1.0, 60
# The probes of steady hiss span about 1.5 dB. Any passing vehicle gives far more.
STEADY_DB, VARYING_DB = 3.0, 6.0
# An input this far under another holds only crosstalk. A safety track is 12 to 20 dB down.
CROSSTALK_DB = 35.0
SILENCE_DB = 10 * np.log10(SILENCE)


def probe_levels(recording: Recording) -> np.ndarray:
    """The lowest and the highest level in dB, as two rows with a column for each channel."""
    length = min(round(PROBE_S * recording.rate_hz), 8192)
    frequencies_hz = np.fft.rfftfreq(length, 1 / recording.rate_hz)
    band = slice(*np.searchsorted(frequencies_hz, BAND_HZ))
    probes = [recording.scaled(p[:length]).T for p in _probes(recording) if len(p) >= length]
    if not probes:
        return np.zeros((2, recording.channel_count))
    tapered = np.array(probes) * np.hanning(length).astype(np.float32)
    spectra = np.fft.rfft(tapered, norm="ortho")[..., band]
    levels_db = 10 * np.log10(np.sum(np.abs(spectra) ** 2, axis=-1) / length + SILENCE)
    return np.array([levels_db.min(axis=0), levels_db.max(axis=0)])


def _probes(recording: Recording) -> Iterator[np.ndarray]:
    """Spread over the file if it allows that. Not from its start, where a recorder may click."""
    if recording.seekable:
        step_s = max(PROBE_EVERY_S, recording.duration_s / MOST_PROBES)
        for at_s in np.arange(PROBE_EVERY_S, recording.duration_s - PROBE_S, step_s):
            yield next(recording.frames(PROBE_S, at_s))[1]
    else:
        yield from (frames for _, frames in islice(recording.frames(PROBE_EVERY_S), 1, MOST_PROBES))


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
