"""The one reader of the tables that users give."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roadside.errors import UserError
from roadside.tables.content import read_content
from roadside.tables.layout import Layout, Wanted, is_like_a_row, layout_by_names, layout_by_shape
from roadside.tables.spelling import name_of
from roadside.tables.table import Table

_HEAD_LINES = 100  # the header must be among these
_BATCH_ROWS = 50_000
_TOTALS = {"total", "totals", "grand_total", "sum"}


def read_table(
    path: Path,
    required: Sequence[str | tuple[str, ...]] = (),
    *,
    headerless: Sequence[str] = (),
    allow_empty: bool = False,
    sheet: str | None = None,
) -> Table:
    """Read every column. A tuple in `required` asks for any one of its names.

    `headerless` names the first columns of a file that has no header. Other columns without a
    title are `column_1`, `column_2` and so on.
    """
    wanted = [(name,) if isinstance(name, str) else name for name in required]
    try:
        content, sheet_read = read_content(path, sheet)
        with _open(content) as file:
            head = list(islice(file, _HEAD_LINES))
        layout = _layout(path, head, wanted)
        titles = _titles(path, layout, wanted, headerless)
        cells = _data_rows(_read_cells(path, content, layout, head))
    except OSError as error:
        raise UserError.from_os_error(error) from error
    except csv.Error as error:
        raise UserError(path, f"is not CSV ({error})", "Look for an unclosed quote") from None
    if not len(cells) and not allow_empty:
        raise UserError(path, "has no rows below its header", "Export it again")

    def line_of(row: int) -> int:
        rows = _numbered_rows(path, read_content(path, sheet)[0], layout)  # not kept in memory
        return next(islice(rows, row, None))[0]

    columns = dict(zip(titles, cells.columns, strict=True))
    table = Table(path, layout.separator, titles, columns, line_of, sheet_read)
    has_quotes = content.find(b'"', len("".join(head[: layout.lines_above]).encode())) >= 0
    if has_quotes and _line_count(content) > layout.lines_above + len(table):
        _refuse_stray_quote(table, content)
    return table


def _open(content: bytes) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _line_count(content: bytes) -> int:
    end = b"\n" if b"\n" in content else b"\r"
    return content.count(end) + (not content.endswith(end))


def _refuse_stray_quote(table: Table, content: bytes) -> None:
    """It joins all rows up to the next quote into one cell, and neither parser reports that."""
    for column in table.columns.values():
        broken = pc.or_(pc.match_substring(column, "\n"), pc.match_substring(column, "\r"))
        rows = np.flatnonzero(broken.to_numpy())
        for row, cell in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            is_open = row == len(table) - 1 and content.count(b'"') % 2
            if is_open or any(is_like_a_row(x, table.separator) for x in cell.splitlines()[1:]):
                raise table.error(row, "a quote is never closed", "Close it or remove it")


def _layout(path: Path, head: list[str], wanted: Wanted) -> Layout:
    if not any(map(name_of, head)):
        raise UserError(path, "is empty", "Export it again")
    return (layout_by_names(head, wanted) if wanted else None) or layout_by_shape(head)


def _titles(
    path: Path, layout: Layout, wanted: Wanted, headerless: Sequence[str]
) -> dict[str, str]:
    given = layout.titles
    if not any(given):
        given = [*headerless, *given][: len(given)]
    titles: dict[str, str] = {}
    for number, title in enumerate(given, 1):
        name = name_of(title)
        if name in titles and any(name in choices for choices in wanted):
            raise UserError(path, f"has two columns called {title!r}", "Delete or rename one")
        if not name or name in titles:
            name, title = f"column_{number}", f"column {number}"
        titles[name] = " ".join(title.split())
    for choices in wanted:
        if not titles.keys() & choices:
            found = ", ".join(filter(None, layout.titles))[:200]
            raise UserError(
                path,
                f"has no {' or '.join(choices)} column" + (f", only {found!r}" if found else ""),
                f"Give it a header row with {','.join(names[0] for names in wanted)}",
            )
    return titles


def _read_cells(path: Path, content: bytes, layout: Layout, head: list[str]) -> pa.Table:
    """Arrow takes regular files. Uneven rows, and finding what is wrong, need Python's reader."""
    schema = pa.schema((str(number), pa.string()) for number in range(len(layout.titles)))
    if not any(f'{layout.separator} "' in line for line in head):
        try:
            with pa.BufferReader(_arrow_copy(content)) as file:
                return pyarrow.csv.read_csv(
                    file,
                    pyarrow.csv.ReadOptions(
                        skip_rows=layout.lines_above, column_names=schema.names
                    ),
                    pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True),
                    pyarrow.csv.ConvertOptions(column_types=schema),
                )
        except pa.ArrowInvalid:
            pass
    rows = (cells for _, cells in _numbered_rows(path, content, layout))
    batches = []
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    return pa.Table.from_batches(batches, schema)


def _arrow_copy(content: bytes) -> pa.Buffer:
    """Arrow's threads may free their input after the read has returned. To free Python's bytes
    they need the interpreter, and if that is ending, the process aborts (Arrow's issue 34314)."""
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return copy


def _numbered_rows(path: Path, content: bytes, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, at the header's width, with the line on which it starts."""
    width = len(layout.titles)
    with _open(content) as file:
        lines = islice(file, layout.lines_above, None)
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
        lines_above = layout.lines_above
        for cells in reader:
            line, lines_above = lines_above + 1, layout.lines_above + reader.line_num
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


def _data_rows(cells: pa.Table) -> pa.Table:
    """Drop empty rows, and a last row of totals."""
    empty = np.ones(len(cells), bool)
    for column in cells.columns:
        if empty.any():
            empty &= pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).to_numpy()
    if empty.any():
        cells = cells.filter(~empty)
    if len(cells) > 1 and name_of(cells.column(0)[-1].as_py()) in _TOTALS:
        return cells[:-1]
    return cells
