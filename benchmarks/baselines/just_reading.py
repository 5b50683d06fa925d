"""The least that any pipeline must do: decode a recording, resample it and take the FFTs."""

import sys

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

if __name__ == "__main__":
    hamming = np.hamming(1024).astype(np.float32)
    with soundfile.SoundFile(sys.argv[1]) as file:
        resampler = soxr.ResampleStream(file.samplerate, 4960, file.channels)
        rest = np.empty((0, file.channels), np.float32)
        while len(block := file.read(10 * file.samplerate, "float32", always_2d=True)):
            rest = np.concatenate([rest, resampler.resample_chunk(block)])
            if len(rest) >= 1024:
                windows = sliding_window_view(rest, 1024, axis=0)[::922]
                np.fft.rfft(windows * hamming)
                rest = rest[len(windows) * 922 :]
