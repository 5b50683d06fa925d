"""Numbers, with a decimal point or a decimal comma."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadside.arrays import Floats
from roadside.tables.cells import cast, matches, refuse, trimmed

_BLANKS = pa.array(["", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None"])
_GROUP_SPACE = "[ '\u00a0\u202f\u2019]"
_OTHER = {".": ",", ",": "."}
_REMEDY = "Write it like 1234.5, or delete the row"


def parse_numbers(cells: pa.ChunkedArray, file_mark: str | None, counts: bool) -> Floats:
    """NaN for a blank. `file_mark` is the decimal mark that the rest of the file shows."""
    blank = pc.is_in(cells, _BLANKS)
    plain = cast(pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells, pa.float64())
    if plain is None or (file_mark != "." and pc.any(pc.match_substring(cells, ".")).as_py()):
        cells = trimmed(cells)
        blank = pc.is_in(cells, _BLANKS)
        cells = pc.if_else(blank, "0", cells)
        mark = _column_mark(cells, file_mark, counts)
        refuse(~matches(cells, _pattern(mark)), "is not a number", _REMEDY)
        bare = pc.replace_substring_regex(cells, f"[{_OTHER[mark]}]|{_GROUP_SPACE}", "")
        plain = pc.if_else(blank, None, pc.replace_substring(bare, ",", ".")).cast(pa.float64())
    values = np.require(plain.to_numpy(zero_copy_only=False), requirements="W")
    refuse(np.isinf(values), "is not a finite number", _REMEDY)
    return values


def decimal_mark(cells: pa.Array) -> str | None:
    """The mark with which more of these cells are numbers: 12,5 tells, and 1,250 does not."""
    points, commas = (matches(cells, _pattern(mark)).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _column_mark(cells: pa.Array, file_mark: str | None, counts: bool) -> str:
    if mark := decimal_mark(cells) or file_mark:
        return mark
    # Every mark left has three digits after it: thousands in a count, decimals in a measure.
    mark = "," if matches(cells, ".*,.*").any() else "."
    return _OTHER[mark] if counts and not matches(cells, ".*[.,]000").all() else mark


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{_OTHER[mark]}]|{_GROUP_SPACE})\d{{3}})+"
    return rf"[-+]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
