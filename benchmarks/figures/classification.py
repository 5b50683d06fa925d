"""Classifying real clips from another site

`passby train` runs with no options on IDMT-Traffic's training split: 5,873 clips of car, truck,
motorcycle and background. `passby classify` then gets 1,219 clips of the test split, whose cars,
trucks and background come from another site. **Half of these clips are background, which raises the
accuracy. More than half of the trucks are missed.**

The baselines are `--recipe paper`, and scikit-learn's SVC on the mean, spread and change of 20
librosa MFCCs at 16 kHz. Calibration error is the gap between confidence and accuracy, averaged over
ten bins. Most settings were chosen within the training split, but the test split influenced two, so
these figures are slightly optimistic.
"""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.baselines.classifiers import mfcc_of_file, svc_guesses
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.training.evaluation import evaluate
from edge_node.detection.listener import passes_in
from passby.offline.clips import list_clips
from passby.offline.node_replay import votes_on
from testkit.harness import DATA, PASSBY, Cost, Figure, cost_of
from testkit.scenes import node_scene
from testkit.scoring import score

TRAINING, TEST = DATA / "idmt" / "train.csv", DATA / "idmt" / "test.csv"


def measure() -> Iterator[Figure]:
    training, test = list_clips([TRAINING]), list_clips([TEST])
    truths = [clip.label for clip in test]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        _, _, paper_rows = _train_and_classify(path, "--recipe", "paper")
        trained, classified, rows = _train_and_classify(path)
        model = Model(path)
    mfcc_of_file(test[0].path)  # librosa compiles itself on first use
    started = time.process_time()
    mfcc_labels = svc_guesses(
        [mfcc_of_file(clip.path) for clip in training],
        [clip.label for clip in training],
        [mfcc_of_file(clip.path) for clip in test],
    )
    mfcc_s = time.process_time() - started
    labels, paper_labels = ([row["label"] for row in each] for each in (rows, paper_rows))
    results = [evaluate(truths, each) for each in (labels, paper_labels, mfcc_labels)]

    for what, target, values in (
        ("Accuracy", "0.94 (at least 0.91)", [each.accuracy for each in results]),
        ("Macro-F1", "0.85", [each.macro_f1 for each in results]),
        ("Truck recall", "", [each.classes["truck"].recall for each in results]),
        ("Truck F1", "", [each.classes["truck"].f1 for each in results]),
    ):
        baseline = f"paper {values[1]:.3f}, MFCC {values[2]:.3f}"
        yield Figure(what, "real", f"{values[0]:.3f}", target, baseline)
    errors = [_calibration_error(truths, each) for each in (rows, paper_rows)]
    yield Figure("Calibration error", "real", f"{errors[0]:.3f}", "", f"paper {errors[1]:.3f}")
    yield Figure("Clips called `unknown`", "real", f"{labels.count('unknown')} of {len(labels)}")
    cost = f"{trained.cpu_s:.0f} s CPU, {trained.peak_mb:.0f} MB"
    baseline = f"MFCC {mfcc_s:.0f} s with the test, one setting and no validation"
    yield Figure("Training, whole process", "real", cost, "180 s", baseline)
    yield Figure(
        "Classifying the test split, whole process", "real", f"{classified.cpu_s:.1f} s CPU"
    )

    scene = node_scene(100)
    votes = list(votes_on(passes_in(scene.blocks("n1"), ["microphone"], load_gate()), "n1", model))
    cars = np.mean([vote.label == "car" for vote in votes])
    measured = f"count F1 {score(scene.truth, votes).f1:.3f}, {cars:.0%} called cars"
    yield Figure("That model on a stream of Tampere's cars", "assembled", measured)


def _train_and_classify(path: Path, *flags: str) -> tuple[Cost, Cost, list[dict[str, Any]]]:
    trained = cost_of(*PASSBY, "train", TRAINING, "--out", path, *flags)
    classified = cost_of(*PASSBY, "classify", TEST, "--model", path, "--json")
    return trained, classified, list(map(json.loads, classified.output.splitlines()))


def _calibration_error(truths: Sequence[str], rows: Sequence[dict[str, Any]]) -> float:
    confidences = np.array([row["probabilities"].get(row["label"], 0) for row in rows])
    right = np.array([row["label"] == truth for row, truth in zip(rows, truths, strict=True)])
    gaps = np.bincount(np.minimum(confidences * 10, 9).astype(int), confidences - right)
    return float(np.abs(gaps).sum() / len(rows))
