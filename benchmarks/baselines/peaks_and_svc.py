"""Our job as a short script: SciPy finds the passes, and an SVC classes each one by its MFCCs.

Arguments: `train MODEL WAV TRUTH.csv` or `run MODEL WAV`. It hears only the first channel.
"""

import csv
import json
import pickle
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft
from scipy.io import wavfile
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from testkit.level_peaks import ROAD_PROMINENCE_DB, level_peaks

PASS_S, WINDOW, MEL_BANDS, COEFFICIENTS = 2.0, 1024, 40, 20


def passes_and_mfccs(recording: str) -> tuple[np.ndarray, np.ndarray]:
    """The time of each pass, and the mean and spread of its coefficients."""
    rate_hz, frames = wavfile.read(recording, mmap=True)
    samples = frames.reshape(len(frames), -1)[:, 0]
    times_s = np.array(level_peaks(samples, rate_hz, ROAD_PROMINENCE_DB))
    mels = np.log1p(np.fft.rfftfreq(WINDOW, 1 / rate_hz) / 700)
    places = mels / mels[-1] * (MEL_BANDS + 1)
    bank = np.maximum(0, 1 - abs(places[:, None] - np.arange(1, MEL_BANDS + 1)), dtype=np.float32)
    taper, rows = np.hanning(WINDOW).astype(np.float32), []
    for time_s in times_s:
        sound = samples[max(0, round((time_s - PASS_S / 2) * rate_hz)) :][: round(PASS_S * rate_hz)]
        powers = np.abs(rfft(sliding_window_view(sound, WINDOW)[:: WINDOW // 2] * taper)) ** 2
        mfccs = dct(np.log(powers @ bank + 1e-10), norm="ortho")[:, :COEFFICIENTS]
        rows.append(np.concatenate([mfccs.mean(axis=0), mfccs.std(axis=0)]))
    return times_s, np.array(rows)


def train(recording: str, truth: Path) -> Pipeline:
    """Each pass takes the class of the nearest vehicle."""
    times_s, rows = passes_and_mfccs(recording)
    with truth.open() as file:
        vehicles = list(csv.DictReader(file))
    apart_s = abs(times_s[:, None] - [float(vehicle["offset_s"]) for vehicle in vehicles])
    labels = [vehicles[nearest]["label"] for nearest in apart_s.argmin(axis=1)]
    return make_pipeline(StandardScaler(), SVC(C=10)).fit(rows, labels)


if __name__ == "__main__":
    job, model, recording = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    if job == "train":
        model.write_bytes(pickle.dumps(train(recording, Path(sys.argv[4]))))
    else:
        times_s, rows = passes_and_mfccs(recording)
        labels = pickle.loads(model.read_bytes()).predict(rows)
        for time_s, label in zip(times_s, labels, strict=True):
            print(json.dumps({"offset_s": time_s, "label": label}))
