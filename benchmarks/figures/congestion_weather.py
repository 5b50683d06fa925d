"""Congestion in synthetic weather

The paper's four experiments, on real stills with synthetic fog, rain and snow added. "Fair" stills
are those not marked as rain. A "mixed" set has each of them once: a quarter unchanged, and a
quarter in each weather. UCSD is tested on its three folds, and Singapore on its fifth.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from testkit.harness import Figure
from testkit.real_stills import RECIPES, Row, hits, stills_of, train
from testkit.weather import WEATHERS, as_jpeg

_SKIES = "fair", *WEATHERS


def measure() -> Iterator[Figure]:
    for title, folds in ("UCSD", (1, 2, 3)), ("Singapore", (5,)):
        fair = [row for row in stills_of(title.lower()) if not row.rainy]
        with tempfile.TemporaryDirectory() as folder:
            scores = _scores(Path(folder), fair, folds)
        for taught, tested in product(("fair", "mixed"), repeat=2):
            ours, paper = (scores[recipe, taught, tested] for recipe in RECIPES)
            what = f"{title}: accuracy, trained {taught}, tested {tested}"
            real = taught == tested == "fair"
            yield Figure(
                what, "real" if real else "simulated", f"{ours:.3f}", baseline=f"paper {paper:.3f}"
            )
        for sky in WEATHERS:
            ours, paper = (
                scores[each, "fair", "fair"] - scores[each, "fair", sky] for each in RECIPES
            )
            what = f"{title}: accuracy lost in synthetic {sky}, trained fair"
            yield Figure(what, "simulated", f"{ours:.3f}", "half of paper's", f"paper {paper:.3f}")


def _scores(
    folder: Path, fair: list[Row], folds: Sequence[int]
) -> dict[tuple[str, str, str], float]:
    """Accuracy by recipe, weather in training and weather in the test."""
    sets = {"fair": fair} | {sky: _under(sky, fair, folder) for sky in WEATHERS}
    skies = np.random.default_rng(0).permutation(len(fair)) % len(_SKIES)
    sets["mixed"] = [sets[_SKIES[sky]][at] for at, sky in enumerate(skies)]
    right, model = defaultdict(list), folder / "model.onnx"
    for recipe, taught, fold in product(RECIPES, ("fair", "mixed"), folds):
        train(model, (row for row in sets[taught] if row.fold != fold), recipe)
        names = list(sets) if taught == "fair" else ["fair", "mixed"]
        tested = [(name, row) for name in names for row in sets[name] if row.fold == fold]
        for (name, _), hit in zip(tested, hits(model, [row for _, row in tested]), strict=True):
            right[recipe, taught, name].append(hit)
    return {key: float(np.mean(each)) for key, each in right.items()}


def _under(sky: str, rows: Sequence[Row], folder: Path) -> list[Row]:
    rng = np.random.default_rng(0)
    copies = [row._replace(path=folder / f"{sky}-{row.path.name}") for row in rows]
    for row, copy in zip(rows, copies, strict=True):
        copy.path.write_bytes(as_jpeg(np.asarray(cv2.imread(row.path)), sky, rng))
    return copies
