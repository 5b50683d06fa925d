"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from roadside.storage.files import write_atomically

# Text that a spreadsheet would take for a formula, or that a reader would trim.
_NEEDS_APOSTROPHE = re.compile(r"\A'*[=+\-@\s]|\s\Z")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    write_atomically(path, table_text(header, rows).encode())


def table_text(header: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> str:
    """None is an empty cell. Leave out the header to continue a table that is sent in parts."""
    text = io.StringIO()
    writer = csv.writer(text)
    if header:
        writer.writerow(map(_escape, header))
    writer.writerows(map(_escape, row) for row in rows)
    return text.getvalue()


def _escape(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_APOSTROPHE.search(cell) else cell


def unescape(cell: str) -> str:
    """The text that a cell stands for: what the writer was given, or else the cell trimmed."""
    return cell[1:] if cell[:1] == "'" and _NEEDS_APOSTROPHE.search(cell[1:]) else cell.strip()
