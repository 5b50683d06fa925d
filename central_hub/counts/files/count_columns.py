"""Which column of an agency's file holds the count."""

import re
from collections.abc import Collection

import numpy as np

from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.tables.table import Table

# Not 31.01.24, which is a date.
_NUMBER = r"[-+]?\d+(?:[.,'\pZ]\d{3})*(?:[.,]\d*)?(?:[eE][-+]?\d+)?"
_COUNT_NAME = re.compile(
    r"flow|volum|(^|_)(counts?|vol|veh|total|gesamt|summe)($|_)|vehicles|traffic|intensi"
    r"|d[eé]bit|v[eé]h[ií]cul[eo]s|veicoli|aantal|anzahl|kfz|fahrzeuge"
)
_CLASS_NAME = re.compile(r"heavy|light|hgv|truck|bus|cycle")
_OTHER_NAME = re.compile(
    r"(^|_)(id|year|month|day|date|direction|class|site|station|length|confidence)($|_)"
    r"|^(lane|axles|gap|headway|offset)(_s)?$|speed|kmh|mph|occup|quality|vitesse|geschw"
)
_SERIAL_NAME = re.compile(r"(^|_)(no|nr|number|num|index|row|column|vehicle|veh)($|_)")
_FEWEST_SERIAL = 4


def is_count_name(name: str) -> bool:
    return bool(_COUNT_NAME.search(name)) and not _OTHER_NAME.search(name)


def named_counts(table: Table) -> list[str]:
    return [n for n in table.titles if is_count_name(n) and _holds_amounts(table, n, 0)]


def may_be_counts(table: Table, time_columns: Collection[str]) -> list[str]:
    """The columns of numbers that are not known to be something else."""
    return [name for name in _numeric(table, time_columns) if not _OTHER_NAME.search(name)]


def count_column(table: Table, time_columns: Collection[str]) -> str:
    """The only column that is named like a count, or the one that is the sum of the others."""
    named, likely = named_counts(table), may_be_counts(table, time_columns)
    if len(named) == 1 and _CLASS_NAME.search(named[0]):
        named = likely  # one class of vehicle is not the flow, if there may be others
    if len(named or likely) == 1:
        return (named or likely)[0]
    if len(named) > 2:
        columns = np.array([read_flows(table, name) for name in named])
        for name, values in zip(named, columns, strict=True):
            if np.mean(np.isclose(columns.sum(axis=0) - values, values, rtol=0.01)) > 0.5:
                return name
    if not (candidates := named or _numeric(table, time_columns)):
        remedy = "If each row is one vehicle, give --vehicle-list"
        raise UserError(table.path, "has no column of counts", remedy)
    remedy = f"Give --column with one of {', '.join(repr(table.titles[n]) for n in candidates)}"
    if not named:
        remedy += "; or --vehicle-list, if each row is one vehicle"
    raise UserError(table.path, "does not make clear which column is the count", remedy)


def read_flows(table: Table, name: str) -> Floats:
    """Agencies mark a missing count by a blank or by a negative number."""
    values = table.numbers(name, blanks=True, counts=True)
    return np.where(values < 0, np.nan, values)


def _numeric(table: Table, time_columns: Collection[str]) -> list[str]:
    others = (name for name in table.titles if name not in time_columns)
    return [name for name in others if _holds_amounts(table, name, 0.5)]


def _holds_amounts(table: Table, name: str, above_share: float) -> bool:
    """Numbers, but not the serial numbers of the rows."""
    if table.share_matching(name, _NUMBER) <= above_share:
        return False
    cells = table.sample(name).to_pylist()
    if len(cells) < _FEWEST_SERIAL or not all(cell.isdecimal() for cell in cells):
        return True
    return not _SERIAL_NAME.search(name) or {*np.diff(list(map(int, cells)))} not in ({1}, {-1})
