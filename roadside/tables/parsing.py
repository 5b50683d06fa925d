"""From a table's text to its cells, all as strings."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.csv

from roadside.errors import UserError
from roadside.tables.layout import Layout

PIECE_BYTES = 1 << 24  # far more than the lines above a header
_BATCH_ROWS = 50_000


def read_cells(path: Path, content: bytes, layout: Layout, head: list[str]) -> pa.Table:
    """Arrow takes regular pieces. Uneven rows, and finding what is wrong, need Python's reader."""
    schema = pa.schema((str(number), pa.string()) for number in range(len(layout.titles)))
    has_spaced_quotes = any(f'{layout.separator} "' in line for line in head)
    batches = []
    for start, end in _pieces(content):
        piece = content[start:end]
        if not has_spaced_quotes and (regular := _read_regular(piece, layout, schema)):
            batches += regular.to_batches()
        else:
            lines_before = content.count(b"\n", 0, start)
            rows = (cells for _, cells in numbered_rows(path, piece, layout, lines_before))
            while batch := list(islice(rows, _BATCH_ROWS)):
                batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
        layout = replace(layout, lines_above=0)
    return pa.Table.from_batches(batches, schema)


def _pieces(content: bytes) -> Iterator[tuple[int, int]]:
    """Of whole rows, so that one uneven row slows only its own piece, and no copy is large."""
    start = end = quotes = 0
    has_quotes = b'"' in content
    while end < len(content):
        before, end = end, content.find(b"\n", end + PIECE_BYTES) + 1 or len(content)
        quotes += content.count(b'"', before, end) if has_quotes else 0
        if quotes % 2 == 0 or end == len(content):
            yield start, end
            start = end


def _read_regular(piece: bytes, layout: Layout, schema: pa.Schema) -> pa.Table | None:
    try:
        with pa.BufferReader(_arrow_copy(piece)) as file:
            return pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(skip_rows=layout.lines_above, column_names=schema.names),
                pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=schema),
            )
    except pa.ArrowInvalid:
        return None


def _arrow_copy(content: bytes) -> pa.Buffer:
    """Arrow's threads may free their input after the read has returned. To free Python's bytes
    they need the interpreter, and if that is ending, the process aborts (Arrow's issue 34314)."""
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return copy


def numbered_rows(
    path: Path, content: bytes, layout: Layout, lines_before: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, at the header's width, with the line on which it starts."""
    width = len(layout.titles)
    with as_text(content) as file:
        lines = islice(file, layout.lines_above, None)
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
        lines_above = first = lines_before + layout.lines_above
        for cells in reader:
            line, lines_above = lines_above + 1, first + reader.line_num
            if len(cells) != width:
                if extra := " ".join(cells[width:]).strip():
                    raise UserError(
                        f"{path}, line {line}",
                        f"{extra[:60]!r} is beyond the last of the {width} columns",
                        f"Put quotes around values that contain {layout.separator!r}",
                    )
                cells = (cells + [""] * width)[:width]
            if "".join(cells).strip():
                yield line, cells


def as_text(content: bytes) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
