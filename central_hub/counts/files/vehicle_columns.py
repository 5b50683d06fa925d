"""The class, direction and speed columns of a counter's file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from central_hub.counts.bin_table import FASTEST_KMH
from central_hub.counts.files.choices import Choices
from central_hub.counts.traffic import HEADINGS, KM_PER_UNIT, OWN_DIRECTIONS
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.labels import UNKNOWN, kind_of
from roadside.tables.table import Table

MOST_CLASSES, LONGEST_LABEL = 50, 100
_CLASS_TITLES = (
    *("label", "class", "vehicle_class", "vehicle_type", "class_name", "classification"),
    *("fahrzeugklasse", "fahrzeugart", "klasse"),
)
_DIRECTION_TITLE = re.compile(r"direction|richtung|(^|_)(dir|heading|bound|sens|sentido)($|_)")
_SPEED_TITLE = re.compile(r"speed|geschw|vitesse|velocid|snelheid|^(v_)?(kmh|kph|mph)$")
_OTHER_SPEED = re.compile(r"limit|(^|_)(wind|(bin|class|over)($|_))")
_UNIT_TITLES = {"mph": re.compile("mph|mi_h"), "kmh": re.compile("kmh|kph|km_h|kmph")}
_NO_DIRECTION = {"", "-", "?", "n/a", "na", "none", "null", UNKNOWN}
_UNKNOWN_HEADING = HEADINGS.index("unknown")


class Directions(NamedTuple):
    names: tuple[str, str]
    headings: np.ndarray | int  # each row's index into `HEADINGS`
    notes: tuple[str, ...] = ()


def class_column(table: Table, choices: Choices) -> str | None:
    """By its title, or else the first column that mostly holds the usual names of classes."""
    if choices.class_column:
        return table.column_titled(choices.class_column)
    if titled := table.first_of(*_CLASS_TITLES):
        return titled
    for name in table.titles:
        sample = table.sample(name).to_pylist()
        if 2 * sum(kind_of(cell) is not None for cell in sample) > len(sample):
            return name
    return None


def direction_column(table: Table, choices: Choices) -> str | None:
    if choices.direction_column:
        return table.column_titled(choices.direction_column)
    return table.first_of("direction", *filter(_DIRECTION_TITLE.search, table.titles))


def speed_column(table: Table, choices: Choices) -> str | None:
    if choices.speed_column:
        return table.column_titled(choices.speed_column)
    names = [n for n in table.titles if _SPEED_TITLE.search(n) and not _OTHER_SPEED.search(n)]
    return table.first_of("speed_kmh", *filter(_unit_in, names), *names)


def read_speeds_kmh(table: Table, column: str | None, choices: Choices) -> Floats | float:
    if not column:
        return np.nan
    if not (units := _unit_in(column) or choices.units or (choices.speed_column and "kmh")):
        cause = f"does not give the unit of {table.titles[column]!r}"
        raise UserError(table.path, cause, "Give --units kmh or --units mph")
    speeds_kmh = table.numbers(column, blanks=True)
    speeds_kmh *= KM_PER_UNIT[units]
    wrong = (speeds_kmh < 0) | (speeds_kmh > FASTEST_KMH)
    table.refuse(column, wrong, f"is not from 0 to {FASTEST_KMH:g} km/h", "Correct or delete it")
    return speeds_kmh


def read_labels(table: Table, column: str, *, blanks: bool) -> tuple[list[str], np.ndarray]:
    """The different labels, and each row's index into them."""
    names, rows = table.categories(column, blanks=blanks)
    fault = f"is beyond the limit of {MOST_CLASSES} classes"
    table.refuse(column, rows >= MOST_CLASSES, fault, "Check that this column holds classes")
    too_long = np.array([len(name) > LONGEST_LABEL for name in names])[rows]
    table.refuse(column, too_long, f"is over {LONGEST_LABEL} characters long", "Shorten it")
    return names, rows


def read_classes(table: Table, column: str | None) -> tuple[list[str], np.ndarray | int]:
    """As `read_labels`, in alphabetical order. A blank is `unknown`."""
    if not column:
        return [UNKNOWN], 0
    names, rows = read_labels(table, column, blanks=True)
    labels, codes = np.unique([name or UNKNOWN for name in names], return_inverse=True)
    return labels.tolist(), codes.astype(np.uint16)[rows]


def read_directions(table: Table, column: str | None) -> Directions:
    """Any two names. More, as at a junction, are not a road's two directions."""
    if not column:
        return Directions(OWN_DIRECTIONS, _UNKNOWN_HEADING)
    values, rows = table.categories(column, blanks=True)
    given = [value for value in values if value.casefold() not in _NO_DIRECTION]
    if len(given) > 2:
        note = (
            f"{table.titles[column]!r} holds {len(given)} directions, so they are counted together."
            " --where chooses one."
        )
        return Directions(OWN_DIRECTIONS, _UNKNOWN_HEADING, (note,))
    names = two_directions(given)
    codes = [names.index(value) if value in given else _UNKNOWN_HEADING for value in values]
    return Directions(names, np.array(codes, np.int8)[rows])


def two_directions(given: Sequence[str]) -> tuple[str, str]:
    """In an order that does not depend on the rows'. `forward` and `backward` keep their places."""
    others = iter(sorted(set(given) - set(OWN_DIRECTIONS), key=str.casefold))
    first, second = (own if own in given else next(others, own) for own in OWN_DIRECTIONS)
    return first, second


def read_headings(table: Table) -> np.ndarray:
    """Each row's index into `HEADINGS`, where only the site's own directions will do."""
    if "direction" not in table:
        return np.full(len(table), _UNKNOWN_HEADING, np.int8)
    names, rows = table.categories("direction", blanks=True)
    codes: dict[str, int] = {heading: code for code, heading in enumerate(HEADINGS)}
    headings = np.array([codes.get(name or "unknown", -1) for name in names], np.int8)[rows]
    table.refuse("direction", headings < 0, "is not known", "Write forward, backward or nothing")
    return headings


def _unit_in(name: str) -> str | None:
    return next((units for units, title in _UNIT_TITLES.items() if title.search(name)), None)
