"""Stills on disk, read on all cores."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from edge_node.camera.model import CongestionHeader, CongestionModel, Verdict
from edge_node.camera.phog import Floats
from edge_node.camera.still import Region, Still, read_still
from edge_node.camera.visibility import Sight
from passby.examples import Listed, list_examples, readable
from roadside.cores import on_all_cores
from roadside.errors import UserError

# The last few cannot be decoded, and are listed so that they are named and not overlooked.
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".heic", ".tif", ".tiff", ".webp"}
STILLS_IN_BATCH = 16  # enough to outweigh the start of a process

Report = Callable[[float], None]


def list_stills(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, SUFFIXES)


def read_to_train(
    listed: Sequence[Listed], region: Region, size: tuple[int, int], report: Report
) -> Iterator[tuple[Listed, Still]]:
    work = partial(_read_to_train, region, size)
    return readable(listed, on_all_cores(work, listed, report, STILLS_IN_BATCH))


def classify_stills(
    listed: Sequence[Listed], model: CongestionModel, report: Report
) -> Iterator[tuple[Listed, Verdict]]:
    looks = on_all_cores(partial(_look, model.header), listed, report, STILLS_IN_BATCH)
    return ((example, model.judge(seen)) for example, seen in readable(listed, looks))


def _read_to_train(region: Region, size: tuple[int, int], example: Listed) -> Still | UserError:
    try:
        still = read_still(example.path, example.path, region, size)
    except UserError as error:
        return error
    problem = Sight().problem(still)
    return (
        UserError(example.path, problem, "Train on stills that show the road") if problem else still
    )


def _look(header: CongestionHeader, example: Listed) -> Floats | str | UserError:
    try:
        return header.look(header.read(example.path, example.path))
    except UserError as error:
        return error
