"""The one reader of vehicle lists and interval counts."""

from datetime import tzinfo
from pathlib import Path

from central_hub.counts.files.choices import NO_CHOICES, Choices
from central_hub.counts.files.interval_counts import read_interval_counts
from central_hub.counts.files.rows import grid_of_counts, read_rows
from central_hub.counts.files.vehicle_list import read_vehicle_list
from central_hub.counts.traffic import ObservedTraffic

_MOST_NAMED = 30


def read_traffic_file(path: Path, zone: tzinfo, choices: Choices = NO_CHOICES) -> ObservedTraffic:
    """`zone` is for times that state no offset. Interval counts come with `step_s` and `counts`.

    People and bicycles are among the rows: `motor_vehicles()` leaves them out.
    """
    rows = read_rows(path, choices)
    if grid := grid_of_counts(rows, rows.clock.clock_s, choices):
        traffic, used = read_interval_counts(rows, grid, zone, choices)
    else:
        traffic, used = read_vehicle_list(rows, zone, choices)
    table = rows.table
    used |= {*rows.time_columns, *(table.column_titled(title) for title, _ in choices.where)}
    ignored = [
        repr(title)
        for name, title in table.titles.items()
        if name not in used and table.share_matching(name, ".+")
    ]
    if len(ignored) > _MOST_NAMED:
        ignored[_MOST_NAMED:] = [f"and {len(ignored) - _MOST_NAMED} more"]
    notes = [f"The sheet {table.sheet!r} was read."] if table.sheet else []
    notes += [f"Only rows with {title} {value!r} were read." for title, value in choices.where]
    if ignored:
        notes.append(f"Columns that were ignored: {', '.join(ignored)}.")
    return traffic.noting(*notes)
