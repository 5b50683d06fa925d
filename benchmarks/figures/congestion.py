"""Congestion from stills

Each fold is classified by a model that the command trained on the others. The default's constants
were chosen without UCSD's third fold and Singapore's fifth. Time runs from a 300 x 300 JPEG file to
its label; the baseline is Pillow, scikit-image's canny and hog, and scikit-learn's SVC.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import canny, hog
from sklearn.svm import SVC

from edge_node.camera.model import CongestionModel
from testkit.harness import PASSBY, Figure, cost_of
from testkit.real_stills import RECIPES, Row, hits, stills_of, train

_SETS = (
    ("ucsd", "UCSD, three levels, three folds", "0.97"),
    ("singapore", "Singapore, five levels, five folds", "0.84"),
)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for data, title, target in _SETS:
            rows, scores, costs = stills_of(data), {}, {}
            for recipe in RECIPES:
                model, right = folder / f"{recipe}.onnx", []
                for fold in sorted({row.fold for row in rows}):
                    costs[recipe] = train(model, (row for row in rows if row.fold != fold), recipe)
                    right.append(hits(model, [row for row in rows if row.fold == fold]))
                last = np.mean(right[-1])
                scores[recipe] = f"{np.concatenate(right).mean():.3f} (last fold {last:.3f})"
            yield Figure(
                f"Accuracy: {title}", "real", scores["default"], target, f"paper {scores['paper']}"
            )
        ours, paper = (f"{cost.cpu_s:.0f} s CPU, {cost.peak_mb:.0f} MB" for cost in costs.values())
        yield Figure("Training on 480 stills", "real", ours, baseline=f"paper {paper}")
        yield from _speed(folder, rows[::5])


def _speed(folder: Path, rows: Sequence[Row]) -> Iterator[Figure]:
    paths = [folder / row.path.name for row in rows]
    for row, path in zip(rows, paths, strict=True):
        Image.open(row.path).resize((300, 300)).save(path, quality=90)
    machine = SVC().fit([_by_skimage(path) for path in paths], [row.label for row in rows])
    theirs = _ms_each(lambda path: machine.predict([_by_skimage(path)]), paths)
    ours, paper = (_ms_each(_grader(folder / f"{recipe}.onnx"), paths) for recipe in RECIPES)
    yield Figure(
        "CPU time for a 300 x 300 still",
        "real",
        f"{ours:.1f} ms, {theirs / ours:.1f} times as fast",
        "twice as fast",
        f"scikit-image {theirs:.1f} ms; paper {paper:.1f} ms",
    )
    cost = cost_of(*PASSBY, "congestion", "classify", paths[0], "--model", folder / "default.onnx")
    yield Figure(
        "One still, whole process", "real", f"{cost.cpu_s:.2f} s CPU, {cost.peak_mb:.0f} MB"
    )


def _grader(path: Path) -> Callable[[Path], object]:
    model = CongestionModel(path)
    return lambda still: model.classify(model.header.features(model.header.read(still, still)))


def _by_skimage(path: Path) -> NDArray[np.float64]:
    """One pass of hog, for the pyramid's finest level only."""
    grey = np.asarray(Image.open(path).convert("L")) / 255
    edges = canny(grey)  # type: ignore[no-untyped-call]
    return hog(grey * edges, orientations=8, pixels_per_cell=(37, 37), cells_per_block=(1, 1))


def _ms_each(classify: Callable[[Path], object], paths: Sequence[Path]) -> float:
    started_s = time.process_time()
    for path in paths:
        classify(path)
    return 1000 * (time.process_time() - started_s) / len(paths)
