"""Three classifiers to train and test on the same clips: ours, the paper's, and MFCC with SVC."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import librosa
import numpy as np
import soundfile
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edge_node.classification.training.kernels import Rows
from edge_node.classification.training.paper import Clip, Method
from passby.offline.clip_training import train_on_clips


def guesses(training: Sequence[Clip], test: Sequence[Clip], method: Method | None) -> list[str]:
    model = train_on_clips(training, method).model()
    return [model.classify(clip.excerpt, gated=False).label for clip in test]


def mfcc(samples: Rows, rate_hz: float) -> Rows:
    """The mean, spread and change of librosa's 20 coefficients."""
    window = 2048 if rate_hz > 8000 else 512
    frames = librosa.feature.mfcc(y=samples, sr=rate_hz, n_fft=window, hop_length=window // 4)
    return np.concatenate(
        [frames.mean(axis=1), frames.std(axis=1), np.abs(np.diff(frames)).mean(axis=1)]
    )


@cache
def mfcc_of_file(path: Path) -> Rows:
    """At the file's own rate, so it hears more than a node does."""
    samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return mfcc(samples[:, 0], rate_hz)


def svc_guesses(rows: Sequence[Rows], labels: Sequence[object], test: Sequence[Rows]) -> list[str]:
    machine = make_pipeline(StandardScaler(), SVC(C=10))
    return machine.fit(rows, labels).predict(test).tolist()
