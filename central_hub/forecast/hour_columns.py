"""Tables with a row for each day and a column for each hour."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from central_hub.counts.count_columns import is_count_name
from roadside.tables.layout import hours_among
from roadside.tables.table import Table


def a_row_for_each_hour(table: Table) -> Table:
    """The 24 columns become `hour` and `count`. Any other table comes back as it is."""
    hours = list(table.titles)[hours_among(list(table.titles.values()))]
    if not hours:
        return table
    rows, hour_of_row = np.divmod(np.arange(24 * len(table)), 24)
    counts = pa.chunked_array([chunk for name in hours for chunk in table.columns[name].chunks])
    columns = {
        "hour": pa.chunked_array([[f"{hour}:00" for hour in range(24)]]).take(hour_of_row),
        "count": counts.take(hour_of_row * len(table) + rows),
    }
    for name, cells in table.columns.items():
        if name not in hours and not is_count_name(name):
            columns.setdefault(name, cells.take(rows))
    titles = {name: table.titles.get(name, name) for name in columns}
    return replace(
        table, titles=titles, columns=columns, line_of=lambda row: table.line_of(row // 24)
    )
