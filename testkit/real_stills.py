"""The real congestion stills by fold, and models trained and scored on them by the command."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from testkit.harness import DATA, PASSBY, Cost, cost_of

RECIPES = "default", "paper"


class Row(NamedTuple):
    path: Path
    label: str
    group: str
    fold: int
    rainy: bool


def stills_of(name: str) -> list[Row]:
    """UCSD has its own three folds. Singapore's list is dealt into five, in turn."""
    folder = DATA / "congestion" / name
    with (folder / "stills.csv").open() as file:
        return [
            Row(
                folder / row["path"],
                row["label"],
                row.get("group", ""),
                int(row.get("fold", at % 5 + 1)),
                row.get("weather") == "rain",
            )
            for at, row in enumerate(csv.DictReader(file))
        ]


def train(model: Path, rows: Iterable[Row], recipe: str) -> Cost:
    listed = _write_list(model, rows)
    return cost_of(*PASSBY, "congestion", "train", listed, "--out", model, "--recipe", recipe)


def hits(model: Path, rows: Sequence[Row]) -> list[bool]:
    listed = _write_list(model, rows)
    output = cost_of(*PASSBY, "congestion", "classify", listed, "--model", model, "--json").output
    labels = (json.loads(line)["label"] for line in output.splitlines())
    return [label == row.label for label, row in zip(labels, rows, strict=True)]


def _write_list(model: Path, rows: Iterable[Row]) -> Path:
    path = model.with_suffix(".csv")
    with path.open("w") as file:
        csv.writer(file).writerows([Row._fields, *rows])
    return path
