"""The clips or stills that a user names: files, a folder for each class, or a CSV list."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click

from roadside.errors import UserError
from roadside.labels import BACKGROUND, ROLL_UP, UNKNOWN

LIST_SUFFIXES = {".csv", ".tsv", ".txt"}

Read = TypeVar("Read")


@dataclass(frozen=True, slots=True)
class Listed:
    path: Path  # for a clip that has only a geophone, that file
    label: str | None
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
            listed.append(Listed(source, _label(source.absolute().parent.name), str(source)))
    return listed


def labelled(listed: Sequence[Listed], sources: Sequence[Path]) -> list[Listed]:
    """Those whose class is known."""
    known = [example for example in listed if example.label not in (None, UNKNOWN)]
    if not known:
        remedy = "Give a folder for each class, or a list with a `label` column"
        raise UserError(sources[0], "has no labels", remedy)
    return known


def readable(
    listed: Sequence[Listed], results: Iterable[Read | UserError]
) -> Iterator[tuple[Listed, Read]]:
    """One that could not be read is named and skipped. If none could, that is the error."""
    faults: list[UserError] = []
    for example, result in zip(listed, results, strict=True):
        if isinstance(result, UserError):
            faults.append(result)
        else:
            yield example, result
    if len(faults) == len(listed):
        raise faults[0]
    for fault in faults:
        click.echo(f"passby: {fault}", err=True)


def _in_folder(folder: Path, suffixes: Collection[str]) -> list[Listed]:
    found = list(_walk(folder, suffixes))
    if not found:
        kinds = ", ".join(sorted(suffixes))
        raise UserError(folder, f"holds no {kinds} file", "Check the path, or name a CSV list")
    depth = len(folder.parts)
    has_classes = any(len(path.parts) > depth + 1 for path in found)
    outermost = None if has_classes else _label(folder.resolve().name)
    return [
        Listed(path, outermost if path.parent == folder else _label(path.parts[depth]), str(path))
        for path in found
    ]


def _walk(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """Hidden files are left out: macOS puts a `._NAME.wav` beside each copy that it makes."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in suffixes)


def _label(folder_name: str) -> str:
    known = folder_name.lower().replace(" ", "_").replace("-", "_")
    return known if known in {*ROLL_UP, BACKGROUND, UNKNOWN} else folder_name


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
        file, geophone = (
            path.parent / text.replace("\\", "/") for text in (name or geophone_name, geophone_name)
        )
        yield Listed(
            file, label or None, group or str(file), geophone if geophone_name else None, not name
        )
