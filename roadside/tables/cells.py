"""What the parsers of numbers and times share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roadside.arrays import Flags


class BadCell(Exception):
    """The table adds the file, the line, the column and the value."""

    def __init__(self, row: int, fault: str, remedy: str) -> None:
        self.row, self.fault, self.remedy = row, fault, remedy


def refuse(wrong: Flags, fault: str, remedy: str) -> None:
    if wrong.any():
        raise BadCell(int(wrong.argmax()), fault, remedy)


def trimmed(cells: pa.ChunkedArray) -> pa.Array:
    """This copies the column twice, so plainly written columns skip it."""
    return pc.utf8_trim_whitespace(cells).combine_chunks()


def matches(cells: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def distinct(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """The different values, in order of first appearance, and each row's index into them."""
    encoded = cells.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The cells as that type, if all are plainly written."""
    try:
        # Arrow is slow to fail on every row of a long column, so try a few first.
        cells[:100].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
