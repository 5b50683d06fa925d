"""Stills on disk, read on all cores."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from edge_node.camera.model import CongestionHeader, CongestionModel, CongestionPrediction
from edge_node.camera.still import Region, Still, read_still
from edge_node.camera.visibility import VisibilityLimits
from passby.offline.examples import Listed, list_examples, read_each, thinned
from passby.offline.feedback import Feedback
from roadside.arrays import Floats32
from roadside.errors import UserError

# The last few cannot be decoded, but are listed so that they get an error and are not overlooked.
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".heic", ".tif", ".tiff", ".webp"}
STILLS_IN_BATCH = 16  # enough work to be worth starting a process
MOST_TRAINED_ON = 1500  # each adds a degraded copy, and training time grows with the cube


def list_stills(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, SUFFIXES)


def read_to_train(
    listed: Sequence[Listed], region: Region, size: tuple[int, int], feedback: Feedback
) -> Iterator[tuple[Listed, Still]]:
    chosen = thinned(listed, MOST_TRAINED_ON)
    return read_each(chosen, partial(_read_to_train, region, size), feedback, STILLS_IN_BATCH)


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
