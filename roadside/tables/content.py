"""A table file's content as UTF-8, whether it was saved as text or as a workbook."""

import codecs
import csv
import io
from datetime import datetime, timedelta
from pathlib import Path

from roadside.errors import UserError

MAX_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 100_000_000  # compressed; a full sheet of a million rows is about 40 MB
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
# What spreadsheets save text in. With rarer ones allowed, a few accents are often misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"),
)


def read_content(path: Path, sheet: str | None = None) -> tuple[bytes, str | None]:
    """The text, and the name of its sheet if the file has several."""
    if path.is_fifo():
        raise UserError(path, "is a pipe, which can be read only once", "Save it as a file")
    _check_size(path, MAX_BYTES)
    content = path.read_bytes()
    if content.startswith(_WORKBOOK_MARKS):
        _check_size(path, MAX_WORKBOOK_BYTES)
        return _sheet_as_csv(path, content, sheet)
    if sheet:
        raise UserError(path, "is not a workbook", "Leave out --sheet")
    if content.isascii() and b"\0" not in content[:2]:
        return content, None
    import chardet

    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)
    if not found["encoding"]:
        raise UserError(path, "is not text or a workbook", "Save it as CSV or .xlsx")
    return content.decode(found["encoding"], "replace").encode().removeprefix(codecs.BOM_UTF8), None


def _check_size(path: Path, most_bytes: int) -> None:
    if path.stat().st_size > most_bytes:
        raise UserError(path, f"is over the limit of {most_bytes / 1e9:g} GB", "Split it")


def _sheet_as_csv(path: Path, content: bytes, name: str | None) -> tuple[bytes, str | None]:
    """Of the named sheet, or else the longest. A line's number is its row's."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if name and name not in names:
            known = ", ".join(map(repr, names))
            raise UserError(path, f"has no sheet {name!r}", f"Choose one of {known}")
        wanted = [name] if name else names
        sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in wanted)
        sheet = max(sheets, key=lambda sheet: sheet.height)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        cause = f"cannot be read as a workbook ({error})"
        raise UserError(path, cause, "Save it as .xlsx with no password, or as CSV") from None
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell_text, row) for row in rows)
    return text.getvalue().encode(), sheet.name if len(names) > 1 else None


def _cell_text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, timedelta):  # a time of day in the format [h]:mm, which allows 24:00
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell
