"""The clips or stills that a user names: files, a folder for each class, or a CSV list."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from edge_node.classification.training.folds import encode, even_sample
from passby.offline.feedback import Feedback, attempt
from passby.offline.options import OptionError
from roadside.errors import UserError
from roadside.labels import UNKNOWN
from roadside.system.cores import on_all_cores
from roadside.tables.spelling import spelt_alike

LIST_SUFFIXES = {".csv", ".tsv", ".txt"}

Read = TypeVar("Read")


@dataclass(frozen=True, slots=True)
class Listed:
    path: Path  # for a clip that has only a geophone, that file
    label: str  # `unknown` if it has none
    group: str  # its own path, unless the list says otherwise
    geophone: Path | None = None
    only_geophone: bool = False


def list_examples(sources: Sequence[Path], suffixes: Collection[str]) -> list[Listed]:
    """A folder is searched for `suffixes`. A file outside a list is labelled by its folder."""
    listed: list[Listed] = []
    for source in sources:
        if not source.exists() and (len(sources) == 1 or source.suffix.lower() not in suffixes):
            raise UserError(source, "does not exist", "Check the path")
        if source.is_dir():
            listed += _in_folder(source, suffixes)
        elif source.suffix.lower() in LIST_SUFFIXES:
            listed += _in_list(source)
        else:
            listed.append(Listed(source, _folder_name(source.parent), str(source)))
    labels = spelt_alike([example.label for example in listed])
    return [replace(example, label=label) for example, label in zip(listed, labels, strict=True)]


def labelled(listed: Sequence[Listed], sources: Sequence[Path]) -> list[Listed]:
    """Those whose class is known."""
    known = [example for example in listed if example.label != UNKNOWN]
    if not known:
        remedy = "Give a folder for each class, or a list with a `label` column"
        raise UserError(sources[0], "has no labels", remedy)
    if {example.label.lower() for example in known} >= {"train", "test"}:
        cause = "has `train` and `test` where its classes should be"
        raise UserError(sources[0], cause, "Name one of the two")
    return known


def subsample(listed: Sequence[Listed], most: int) -> list[Listed]:
    """Drops examples of the largest classes first. Refuses labels that cannot make a model."""
    _, codes = encode([example.label for example in listed])
    return [listed[index] for index in even_sample(codes, most)]


def refuse_to_replace(out: Path, sources: Sequence[Path], listed: Sequence[Listed]) -> None:
    """A model must not take the place of what it is trained on."""
    files = (path for each in listed for path in (each.path, each.geophone) if path)
    inputs = (path for path in (*sources, *files) if path.exists())
    if out.is_dir() or (out.exists() and any(map(out.samefile, inputs))):
        raise OptionError(f"--out {out}", "is a folder or an input", "Name a file like my.onnx")


def read_each(
    listed: Sequence[Listed], read: Callable[[Listed], Read], feedback: Feedback, batch: int
) -> Iterator[tuple[Listed, Read]]:
    """On all cores. An unreadable one is skipped with a warning, unless all are unreadable."""
    results = on_all_cores(partial(attempt, read), listed, feedback.progress, batch)
    faults: list[UserError] = []
    for example, result in zip(listed, results, strict=True):
        if isinstance(result, UserError):
            faults.append(result)
        else:
            yield example, result
    if len(faults) == len(listed):
        raise faults[0]
    for fault in faults:
        feedback.warn(fault)


def _in_folder(folder: Path, suffixes: Collection[str]) -> list[Listed]:
    found = list(_walk(folder, suffixes))
    if not found:
        kinds = ", ".join(sorted(suffixes))
        raise UserError(folder, f"holds no {kinds} file", "Check the path, or name a CSV list")
    depth = len(folder.parts)
    has_classes = any(len(path.parts) > depth + 1 for path in found)
    outermost = UNKNOWN if has_classes else _folder_name(folder)
    return [
        Listed(path, outermost if path.parent == folder else path.parts[depth], str(path))
        for path in found
    ]


def _walk(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """Hidden files are left out: macOS puts a `._NAME.wav` beside each copy that it makes.

    Links are followed, but not back to a folder above, which would list everything again.
    """
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)} | set(here.resolve().parents)
        visible = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in visible if (here / name).resolve() not in above]
        paths = (here / name for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in suffixes)


def _folder_name(folder: Path) -> str:
    """Also for `.` and `..`. A link keeps its own name."""
    return Path(os.path.normpath(folder.absolute())).name or UNKNOWN


def _in_list(path: Path) -> Iterator[Listed]:
    from roadside.tables.reading import read_table

    table = read_table(path, [("path", "geophone")])
    blank = [""] * len(table)
    files, geophones, groups = (
        table.text(name, blanks=True) if name in table else blank
        for name in ("path", "geophone", "group")
    )
    labels = table.labels(blanks=True) if "label" in table else blank
    for row, cells in enumerate(zip(files, geophones, labels, groups, strict=True)):
        name, geophone_name, label, group = cells
        if not name and not geophone_name:
            raise table.error(row, "names no file", "Fill in its path, or delete the row")
        file, geophone = (_located(path, text) for text in (name or geophone_name, geophone_name))
        ground = geophone if geophone_name else None
        yield Listed(file, label or UNKNOWN, group or str(file), ground, only_geophone=not name)


def _located(list_path: Path, text: str) -> Path:
    """Names on disk are UTF-8 whatever the locale, and a list from Windows has backslashes."""
    return list_path.parent / os.fsdecode(text.replace("\\", "/").encode())
