"""A table's columns as text, numbers and times."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roadside.arrays import Flags, Floats, Indices
from roadside.errors import UserError
from roadside.tables.cells import BadCell, distinct, matches, refuse, trimmed
from roadside.tables.numbers import decimal_mark, parse_numbers
from roadside.tables.spelling import name_of, spelt_alike
from roadside.tables.times import AmbiguousDates, ClockReadings, parse_clock, parse_times
from roadside.tables.writing import unescape

_EMPTY = "is empty", "Fill it in, or delete the row"
_SAMPLE_ROWS = 200


@dataclass
class Table:
    """Columns go by name: the title in lower case, with `_` between its words."""

    path: Path
    separator: str
    titles: dict[str, str]  # as the file spells each name
    columns: dict[str, pa.ChunkedArray]
    line_of: Callable[[int], int]
    sheet: str | None = None  # of a workbook that has several

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def column_titled(self, title: str) -> str:
        """The name of a column that the user has asked for, by its title or its number."""
        if name_of(title) not in self and title.isdecimal() and 0 < int(title) <= len(self.titles):
            return list(self.titles)[int(title) - 1]
        if name_of(title) not in self:
            known = ", ".join(map(repr, self.titles.values()))
            raise UserError(self.path, f"has no column {title!r}", f"Choose one of {known}")
        return name_of(title)

    def first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self), None)

    def taking(self, rows: Indices) -> Self:
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, line_of=lambda row: self.line_of(int(rows[row])))

    def only(self, names: Iterable[str], new_names: Iterable[str]) -> Self:
        renamed = list(zip(names, new_names, strict=False))
        titles = {new: self.titles[name] for name, new in renamed}
        return replace(self, titles=titles, columns={new: self.columns[n] for n, new in renamed})

    def respelled(self, name: str, respell: Callable[[str], str]) -> Self:
        texts, rows = self._distinct(name, blanks=True)
        column = pa.chunked_array([pa.array(map(respell, texts), pa.string()).take(rows)])
        return replace(self, columns=self.columns | {name: column})

    def text(self, name: str, *, blanks: bool = False) -> list[str]:
        values, rows = self._distinct(name, blanks)
        return [values[row] for row in rows.tolist()]

    def labels(self, name: str = "label", *, blanks: bool = False) -> list[str]:
        values, rows = self.categories(name, blanks=blanks)
        return [values[row] for row in rows.tolist()]

    def categories(self, name: str, *, blanks: bool = False) -> tuple[list[str], NDArray[np.int32]]:
        """The different labels, in one spelling each, and each row's index into them."""
        texts, rows = self._distinct(name, blanks)
        indices: dict[str, int] = {}
        merged = [indices.setdefault(label, len(indices)) for label in spelt_alike(texts)]
        return list(indices), np.array(merged, np.int32)[rows]

    def numbers(self, name: str, *, blanks: bool = False, counts: bool = False) -> Floats:
        """A blank, if allowed, is NaN. In `counts`, 1,250 is over a thousand."""
        with self.locating_errors(name):
            values = parse_numbers(self.columns[name], self._decimal_mark, counts)
            if not blanks:
                refuse(np.isnan(values), "is not a number", _EMPTY[1])
        return values

    def times(self, name: str, zone: tzinfo = UTC, *, day: date | None = None) -> Floats:
        """Seconds since the epoch; `zone` is for times that state no offset.

        Bare times of day take their date from a `date` column, or else start on `day`.
        """
        names = [name]
        if "date" in self and matches(self._cells(name, 1), r"\d\d?:.*").all():
            names = ["date", name]
        with self.locating_errors(*names):
            return parse_times(self._joined(names), zone, day)

    def clock(self, *names: str, order: str | None, order_option: str) -> ClockReadings:
        """Times as the file's clock shows them, from one column or from their parts in turn."""
        with self.locating_errors(*names):
            try:
                return parse_clock(self._joined(list(names)), order, None)
            except AmbiguousDates as ambiguous:
                ambiguous.remedy = f"Say which with {order_option}"
                raise

    def sample(self, name: str) -> pa.Array:
        """A column's first filled cells."""
        cells = self._cells(name, _SAMPLE_ROWS)
        if not matches(cells, ".+").any():
            column = self.columns[name]
            cells = trimmed(column.filter(pc.not_equal(column, ""))[:_SAMPLE_ROWS])
        return cells.filter(pc.not_equal(cells, ""))

    def share_matching(self, name: str, pattern: str) -> float:
        """How many of a column's first filled cells are of this form, from 0 to 1."""
        sample = self.sample(name)
        return float(matches(sample, pattern).mean()) if len(sample) else 0.0

    def is_constant(self, name: str) -> bool:
        cells = self.columns[name]
        return cells[0] == cells[-1] and pc.all(pc.equal(cells, cells[0])).as_py()

    def refuse(self, name: str, wrong: Flags, fault: str, remedy: str) -> None:
        """Stop at the first wrong row, if any: "line 7: speed '-3' {fault}. {remedy}"."""
        with self.locating_errors(name):
            refuse(wrong, fault, remedy)

    def error(self, row: int, cause: str, remedy: str) -> UserError:
        return UserError(f"{self.path}, line {self.line_of(row)}", cause, remedy)

    def _distinct(self, name: str, blanks: bool) -> tuple[list[str], NDArray[np.int32]]:
        cells, rows = distinct(self.columns[name])
        texts = [unescape(cell) for cell in cells.to_pylist()]
        if not blanks and "" in texts:
            self.refuse(name, rows == texts.index(""), *_EMPTY)
        return texts, rows

    def _cells(self, name: str, rows: int | None = None) -> pa.Array:
        return trimmed(self.columns[name][:rows])

    def _joined(self, names: list[str]) -> pa.ChunkedArray:
        if len(names) == 1:
            return self.columns[names[0]]
        # Spreadsheets and databases add a midnight to plain dates.
        dates = pc.replace_substring_regex(self._cells(names[0]), "[ T]00?:00[:0.]*Z?$", "")
        parts = map(self._cells, names[1:])
        return pa.chunked_array([pc.binary_join_element_wise(dates, *parts, " ")])

    @cached_property
    def _decimal_mark(self) -> str | None:
        sample = pa.concat_arrays([self._cells(name, _SAMPLE_ROWS) for name in self.columns])
        return decimal_mark(sample) or ("." if self.separator == "," else None)

    @contextmanager
    def locating_errors(self, *names: str) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            title = " and ".join(self.titles[name] for name in names)
            value = " ".join(self.columns[name][bad.row].as_py() for name in names).strip()
            if not value:
                raise self.error(bad.row, f"{title} {_EMPTY[0]}", _EMPTY[1]) from None
            raise self.error(bad.row, f"{title} {value[:60]!r} {bad.fault}", bad.remedy) from None
