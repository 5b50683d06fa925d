"""Stills on disk, read on all cores."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_node.camera.model import CongestionHeader, CongestionModel, CongestionPrediction
from edge_node.camera.still import Region, Still, read_still
from edge_node.camera.visibility import VisibilityLimits
from passby.offline.examples import (
    Listed,
    labelled,
    list_examples,
    read_each,
    refuse_to_replace,
    subsample,
)
from passby.offline.feedback import Feedback
from roadside.arrays import Floats32
from roadside.errors import UserError
from roadside.storage.files import write_atomically

if TYPE_CHECKING:  # scikit-learn is slow to import, and classifying does not need it
    from edge_node.classification.training.svm import Svm

# The last few cannot be decoded, but are listed so that they get an error and are not overlooked.
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".heic", ".tif", ".tiff", ".webp"}
STILLS_IN_BATCH = 16  # enough work to be worth starting a process
MOST_TRAINED_ON = 1500  # each adds a degraded copy, and training time grows with the cube


def list_stills(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, SUFFIXES)


def train_stills(
    sources: Sequence[Path], listed: Sequence[Listed], out: Path, feedback: Feedback, **options: Any
) -> "tuple[Svm, int]":
    """Writes the model. Returns it, with the number of stills that it was trained on."""
    refuse_to_replace(out, sources, listed)
    chosen = subsample(labelled(listed, sources), MOST_TRAINED_ON)

    from edge_node.camera.training import CongestionMethod, LabelledStill, train_on_stills

    method = CongestionMethod(region=Region(*options.pop("region")), **options)
    read = partial(_read_to_train, method.region, method.size)
    stills = read_each(chosen, read, feedback.stage(0, 0.2), STILLS_IN_BATCH)
    examples = [LabelledStill(still, each.label, each.group) for each, still in stills]
    content, svm = train_on_stills(examples, method, feedback.stage(0.2, 1).progress)
    write_atomically(out, content)
    return svm, len(examples)


def classify_stills(
    listed: Sequence[Listed], model: CongestionModel, feedback: Feedback
) -> Iterator[tuple[Listed, CongestionPrediction]]:
    features = read_each(listed, partial(_features, model.header), feedback, STILLS_IN_BATCH)
    return ((example, model.classify(seen)) for example, seen in features)


def _read_to_train(region: Region, size: tuple[int, int], example: Listed) -> Still:
    still = read_still(example.path, example.path, region, size)
    if problem := VisibilityLimits().problem(still):
        raise UserError(example.path, problem, "Train on stills that show the road")
    return still


def _features(header: CongestionHeader, example: Listed) -> Floats32 | str:
    return header.features(header.read(example.path, example.path))
