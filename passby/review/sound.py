"""Any few seconds of a recording, to play and to draw."""

import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from threading import Lock

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from edge_node.detection.events import Samples
from edge_node.detection.spectra import SILENCE
from edge_node.recordings.reading import Recording
from edge_node.recordings.timeline import DatedRecording
from roadside.errors import UserError

RATE_HZ = 16_000  # tyres have little sound over 8 kHz
COLUMN_S, ROWS, BAND_HZ = 0.04, 128, (60, 8000)  # of the spectrogram, whose rows are logarithmic
_WINDOW = 2048
_LEVEL_BAND_HZ, _LEVEL_COLUMNS = (200, 2300), 11  # as the detector's band; smoothed over 0.4 s
_COPIED = np.dtype(np.float16)  # keeps both faint sounds, and floats over full scale


class RecordedSound(AbstractContextManager["RecordedSound"]):
    """A compressed file cannot be entered in its middle, so its sound is copied first.

    The copy has no name on the disk, and is gone when the program ends, however it ends.
    """

    def __init__(
        self, recordings: Sequence[DatedRecording], report: Callable[[float], None]
    ) -> None:
        self._origin_s = recordings[0].start_epoch_s
        self._recordings = [each for each in recordings if "microphone" in each.numbers]
        self._copy, self._lock = tempfile.TemporaryFile(), Lock()  # noqa: SIM115
        compressed = [dated for dated in self._recordings if not dated.seekable]
        for done, dated in enumerate(compressed):
            for share in self._copying(dated):
                report((done + share) / len(compressed))

    def __exit__(self, *exception: object) -> None:
        self._copy.close()

    def read(self, start_s: float, length_s: float) -> Samples:
        """Silence where there is no recording, or where it is damaged."""
        samples, first = np.zeros(round(length_s * RATE_HZ), np.float32), round(start_s * RATE_HZ)
        with self._lock:
            self._copy.seek(max(first, 0) * _COPIED.itemsize)
            copied = np.frombuffer(self._copy.read(len(samples) * _COPIED.itemsize), _COPIED)
        _put(samples, max(-first, 0), copied)
        for dated in self._recordings:
            into_s = self._origin_s + start_s - dated.start_epoch_s
            if dated.seekable and -length_s < into_s < dated.duration_s:
                own = _read_file(dated, max(into_s, 0) / dated.stretch, length_s)
                _put(samples, round(max(-into_s, 0) * RATE_HZ), own)
        return samples

    def _copying(self, dated: DatedRecording) -> Iterator[float]:
        first = round((dated.start_epoch_s - self._origin_s) * RATE_HZ)
        try:
            with Recording(dated.path) as recording:
                for block in recording.blocks({"microphone": dated.numbers["microphone"]}):
                    samples = soxr.resample(block.samples, block.rate_hz, RATE_HZ)
                    self._copy.seek((first + round(block.start_s * RATE_HZ)) * _COPIED.itemsize)
                    self._copy.write(samples.astype(_COPIED).tobytes())
                    yield min(1, block.start_s / dated.duration_s)
        except UserError:
            return  # listening has told of the damage


def _read_file(dated: DatedRecording, start_s: float, length_s: float) -> Samples:
    parts = [np.empty(0, np.float32)]
    with Recording(dated.path) as recording:
        blocks = recording.blocks({"microphone": dated.numbers["microphone"]}, 2.0, start_s)
        parts += [b.samples for b in takewhile(lambda b: b.start_s < start_s + length_s, blocks)]
    samples = np.concatenate(parts)
    return soxr.resample(samples - samples[:1], recording.rate_hz, RATE_HZ)


def _put(samples: Samples, first: int, part: np.ndarray) -> None:
    room = samples[first:][: len(part)]
    room[:] = part[: len(room)]


def as_wav(samples: Samples, gain: float) -> bytes:
    """One gain for a whole recording keeps a truck louder than a car. It gives way to a peak."""
    samples = samples - samples.mean()
    content = io.BytesIO()
    gain = min(gain, 0.98 / max(abs(samples).max(), 1e-9))
    soundfile.write(content, samples * gain, RATE_HZ, "PCM_16", format="WAV")
    return content.getvalue()


def picture_of(samples: Samples) -> tuple[Samples, Samples]:
    """In dB: the spectrogram, with a row for each band from the lowest, and the level."""
    padded = np.pad(samples, _WINDOW // 2, "edge")
    frames = sliding_window_view(padded, _WINDOW)[: len(samples) : round(COLUMN_S * RATE_HZ)]
    taper = np.hanning(_WINDOW).astype(np.float32)
    taper *= np.sqrt(2 / np.sum(taper**2))  # so that a column adds up to its mean square
    power = abs(np.fft.rfft((frames - frames.mean(axis=1)[:, None]) * taper, norm="ortho")) ** 2
    edges = np.geomspace(*BAND_HZ, ROWS + 1) * _WINDOW / RATE_HZ
    firsts = edges[:-1].round().astype(int)
    means = np.add.reduceat(power, firsts, axis=1) / np.diff(firsts, append=power.shape[1]).clip(1)
    low, high = (edge_hz * _WINDOW // RATE_HZ for edge_hz in _LEVEL_BAND_HZ)
    smoothing = np.hanning(_LEVEL_COLUMNS)
    level = np.convolve(power[:, low:high].sum(axis=1), smoothing / smoothing.sum(), "same")
    return 10 * np.log10((means * np.diff(edges)).T + SILENCE), 10 * np.log10(level + SILENCE)
