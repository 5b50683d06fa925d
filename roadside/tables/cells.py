"""What the parsers of numbers and times share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roadside.arrays import Flags

_ROWS_AT_ONCE = 50_000  # these stay in the processor's cache
_TO_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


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


def extracted(cells: pa.Array, pattern: str) -> tuple[Flags, pa.Table]:
    """Which cells match, and a column for each named group. The pattern must take digits alike.

    Capturing is slow, so it is done once for each shape of cell, such as `00.00.0000 0:00`.
    """
    firsts = range(0, len(cells), _ROWS_AT_ONCE)
    blocks = [_extracted(cells[first : first + _ROWS_AT_ONCE], pattern) for first in firsts]
    matched, groups = zip(*blocks, strict=True)
    return np.concatenate(matched), pa.concat_tables(groups)


def _extracted(cells: pa.Array, pattern: str) -> tuple[Flags, pa.Table]:
    _, offsets, content = pa.concat_arrays([cells]).buffers()  # a slice has those of the whole
    zeroed = pa.py_buffer(content.to_pybytes().translate(_TO_ZEROS))
    shapes, rows = distinct(pa.StringArray.from_buffers(len(cells), offsets, zeroed))
    spans = pc.extract_regex_span(shapes, pattern)
    starts, groups = np.frombuffer(offsets, np.int32, len(cells)), {}
    for field, span in zip(spans.type, spans.flatten(), strict=True):
        ends = np.reshape(span.fill_null([0, 0]).flatten(), (-1, 2)).cumsum(axis=1, dtype=np.int32)
        edges = ends.take(rows, axis=0).ravel() + starts.repeat(2)
        # Every second piece is the group, and the others lie between.
        pieces = pa.StringArray.from_buffers(len(edges) - 1, pa.py_buffer(edges), content)
        groups[field.name] = pieces.take(np.arange(0, len(edges), 2))
    return spans.is_valid().to_numpy(zero_copy_only=False)[rows], pa.table(groups)


def cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The cells as that type, if all are plainly written."""
    try:
        # Arrow is slow to fail on every row of a long column, so try a few first.
        cells[:100].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
