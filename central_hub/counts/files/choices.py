"""What the user decides about a file that does not make it clear."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choices:
    """A column is given by its title, or by its number from 1."""

    columns: Sequence[str] = ()  # of counts: one, or one for each direction or class
    time_columns: Sequence[str] = ()  # the date and time together, or the date and then the time
    class_column: str | None = None
    direction_column: str | None = None
    speed_column: str | None = None
    units: str | None = None  # kmh or mph, of speeds whose title has no unit
    date_order: str | None = None
    where: Sequence[tuple[str, str]] = ()  # keep only rows with this value in this column
    sheet: str | None = None
    vehicle_list: bool = False  # each row is one vehicle, whatever its columns suggest


NO_CHOICES = Choices()
