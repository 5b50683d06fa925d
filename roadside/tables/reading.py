"""The one reader of the tables that users give."""

import csv
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadside.errors import UserError
from roadside.tables.content import read_content
from roadside.tables.layout import Layout, Wanted, is_like_a_row, layout_by_names, layout_by_shape
from roadside.tables.parsing import as_text, numbered_rows, read_cells
from roadside.tables.spelling import name_of
from roadside.tables.table import Table

_HEAD_LINES = 100  # the header must be among these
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
        with as_text(content) as file:
            head = list(islice(file, _HEAD_LINES))
        layout = _layout(path, head, wanted)
        titles = _titles(path, layout, wanted, headerless)
        cells = _data_rows(read_cells(path, content, layout, head))
    except OSError as error:
        raise UserError.from_os_error(error) from error
    except csv.Error as error:
        raise UserError(path, f"is not CSV ({error})", "Look for an unclosed quote") from None
    if not len(cells) and not allow_empty:
        raise UserError(path, "has no rows below its header", "Export it again")

    def line_of(row: int) -> int:
        rows = numbered_rows(path, read_content(path, sheet)[0], layout)  # not kept in memory
        return next(islice(rows, row, None))[0]

    columns = dict(zip(titles, cells.columns, strict=True))
    table = Table(path, layout.separator, titles, columns, line_of, sheet_read)
    has_quotes = content.find(b'"', len("".join(head[: layout.lines_above]).encode())) >= 0
    if has_quotes and _line_count(content) > layout.lines_above + len(table):
        _refuse_stray_quote(table, content)
    return table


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
