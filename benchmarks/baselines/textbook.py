"""The pipeline as a textbook would write it. Arguments: `train` or `run`, a WAV, a model file."""

import pickle
import sys
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import resample_poly
from sklearn.decomposition import PCA
from sklearn.svm import SVC

TRAINING_WINDOWS = 4000


def spectra_of(samples: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(resample_poly(samples, 31, 125), 1024)[::922]
    windows = (windows - windows.mean(axis=1, keepdims=True)) * np.hamming(1024)
    magnitudes = np.abs(np.fft.rfft(windows))[:, 1:205]
    return magnitudes / np.linalg.norm(magnitudes, axis=1, keepdims=True)


def features_of(spectra: np.ndarray, pca: PCA) -> np.ndarray:
    return np.hstack([spectra[:, :200].reshape(-1, 40, 5).mean(axis=2), pca.transform(spectra)])


def train(recording: Path) -> tuple[PCA, SVC]:
    """Each window takes the class of the nearest vehicle in the truth.csv beside the recording."""
    spectra = spectra_of(soundfile.read(recording)[0][:, 0])
    truth = np.loadtxt(recording.with_name("truth.csv"), str, delimiter=",", skiprows=1)
    times_s = np.arange(len(spectra)) * 922 / 4960
    apart_s = np.abs(times_s[:, None] - truth[:, 0].astype(float))
    chosen = np.argsort(apart_s.min(axis=1))[:TRAINING_WINDOWS]
    pca = PCA(0.95).fit(spectra[chosen])
    labels = truth[apart_s.argmin(axis=1)[chosen], 1]
    return pca, SVC().fit(features_of(spectra[chosen], pca), labels)


if __name__ == "__main__":
    job, recording, model = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if job == "train":
        model.write_bytes(pickle.dumps(train(recording)))
    else:
        pca, svm = pickle.loads(model.read_bytes())
        for channel in soundfile.read(recording)[0].T:
            print(len(svm.predict(features_of(spectra_of(channel), pca))))
