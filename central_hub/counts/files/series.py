"""The columns of a file of interval counts that add up to the road: by direction, or by class."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from central_hub.counts.files.choices import Choices
from central_hub.counts.files.count_columns import (
    count_column,
    may_be_counts,
    named_counts,
    read_flows,
)
from roadside.errors import UserError
from roadside.labels import UNKNOWN, kind_of
from roadside.tables.spelling import spelt_alike
from roadside.tables.table import Table

_OWN_CLASS = re.compile(r"(?:(.+)_)??class_(.+)")  # as `report --csv` writes them
_WAY = r"(north|south|east|west|in|out)(_?bound)?|[nsew]b|forward|backward|r[12]"
_DIRECTION = re.compile(
    rf"((kfz|count|flow|volume)_)?({_WAY})(_(count|flow|volume))?|(richtung|towards?)_.+"
)


class Series(NamedTuple):
    column: str
    direction: str | None = None
    label: str | None = None


def find_series(table: Table, time_columns: Collection[str], choices: Choices) -> list[Series]:
    if choices.columns:
        return _chosen(table, list(dict.fromkeys(map(table.column_titled, choices.columns))))
    if own := _own(table):
        return own
    numeric = may_be_counts(table, time_columns)
    classes = [name for name in numeric if kind_of(name)]
    ways = [name for name in numeric if _DIRECTION.fullmatch(name)]
    for parts in (ways if len(ways) == 2 else [], classes if len(classes) > 1 else []):
        others = [name for name in numeric if name not in parts]
        totals = [name for name in named_counts(table) if name in others]
        if not parts:
            continue
        if not others or (parts is ways and not totals) or _add_up(table, parts, totals):
            return _chosen(table, parts)
    return [Series(count_column(table, time_columns))]


def _add_up(table: Table, parts: list[str], totals: list[str]) -> bool:
    """Whether one of the totals is their sum, so that no vehicle is in another column."""
    whole = np.sum([read_flows(table, name) for name in parts], axis=0)
    return any(np.mean(read_flows(table, name) == whole) > 0.9 for name in totals)


def _chosen(table: Table, names: list[str]) -> list[Series]:
    titles = [table.titles[name] for name in names]
    if len(names) == 1:
        return [Series(names[0])]
    if len(names) > 2 or any(map(kind_of, titles)):
        labels = spelt_alike(titles)
        return [Series(name, label=label) for name, label in zip(names, labels, strict=True)]
    return [Series(name, title) for name, title in zip(names, titles, strict=True)]


def _own(table: Table) -> list[Series]:
    if not all(name in table for name in ("start", "coverage", "count")):
        return []
    found = {name: _OWN_CLASS.fullmatch(title) for name, title in table.titles.items()}
    series = [Series(name, parts[1], parts[2]) for name, parts in found.items() if parts]
    if len({each.direction for each in series} - {None, UNKNOWN}) > 2:
        raise UserError(table.path, "has counts of more than two directions", "Give --column")
    return [each for each in series if each.direction] or series
