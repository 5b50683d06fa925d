"""The class and direction columns of a table with a row for each vehicle."""

import numpy as np

from central_hub.counts.traffic import HEADINGS
from roadside.tables.table import Table

MOST_CLASSES, LONGEST_LABEL = 50, 100


def read_labels(table: Table, column: str, *, blanks: bool) -> tuple[list[str], np.ndarray]:
    """The different labels, and each row's index into them."""
    names, rows = table.categories(column, blanks=blanks)
    fault = f"is beyond the limit of {MOST_CLASSES} classes"
    table.refuse(column, rows >= MOST_CLASSES, fault, "Check that this column holds classes")
    too_long = np.array([len(name) > LONGEST_LABEL for name in names])[rows]
    table.refuse(column, too_long, f"is over {LONGEST_LABEL} characters long", "Shorten it")
    return names, rows


def read_headings(table: Table) -> np.ndarray:
    """Each row's index into `HEADINGS`."""
    if "direction" not in table:
        return np.full(len(table), HEADINGS.index("unknown"), np.int8)
    names, rows = table.categories("direction", blanks=True)
    codes: dict[str, int] = {heading: code for code, heading in enumerate(HEADINGS)}
    headings = np.array([codes.get(name or "unknown", -1) for name in names], np.int8)[rows]
    table.refuse("direction", headings < 0, "is not known", "Write forward, backward or nothing")
    return headings
