"""Several sites' reports side by side. No figure is made from more than one site."""

import csv
import io
from collections.abc import Sequence
from html import escape

from central_hub.reports.cells import UNIT_NAMES, Cell, Figure, figure, text_of
from central_hub.reports.report import Report
from roadside.tables.writing import table_text

HEADER = (
    *("site", "from", "to", "observed", "vehicles", "daily traffic", "peak hour"),
    *("heavy", "mean speed", "85th percentile", "units", "over the limit"),
)
_STYLE = (
    "body{font:15px system-ui,sans-serif;margin:2em}table{border-collapse:collapse}"
    "th,td{padding:.35em .7em;border-bottom:1px solid #d5dce3;text-align:right}"
    ":is(th,td):first-child{text-align:left}"
)

SiteLine = list[str | None]


def site_line(report: Report) -> SiteLine:
    """The cells under `HEADER`."""
    daily, peak, speeds = report.volumes.daily_traffic, report.volumes.peak_hour, report.speeds.road
    cells: list[Cell] = [
        report.name,
        *(f"{report.local(at_s):%F %H:%M}" for at_s in (report.start_s, report.end_s)),
        Figure(report.whole.coverage[0], "share"),
        figure(report.road.count),
        figure(daily.vehicles if daily else None),
        figure(peak.count if peak else None),
        figure(report.road.heavy_share, "share"),
    ]
    if not speeds:
        return [*map(text_of, cells), None, None, None, None]
    cells += Figure(speeds.mean, "tenths"), Figure(speeds.p85, "tenths"), UNIT_NAMES[report.units]
    return [*map(text_of, cells), text_of(figure(speeds.over_limit_share, "share"))]


def lines_as_html(title: str, lines: Sequence[SiteLine]) -> str:
    head = "".join(f"<th>{name}</th>" for name in HEADER)
    rows = ("".join(f"<td>{escape(cell or '-')}</td>" for cell in line) for line in lines)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1>\n<table><tr>{head}</tr>\n"
        + "".join(f"<tr>{row}</tr>\n" for row in rows)
        + "</table><p>Times are each site's own.</p></html>\n"
    )


def joined_csv(tables: dict[str, str]) -> str:
    """Each site's `as_csv` under the other, with a column `site` and every column of any."""
    readers = {name: csv.DictReader(io.StringIO(text)) for name, text in tables.items()}
    titles = dict.fromkeys(title for own in readers.values() for title in own.fieldnames or ())

    def cells(row: dict[str, str]) -> list[str | None]:
        def absent(title: str) -> str | None:
            """A class that this site never had is zero, wherever its total is known."""
            prefix, is_class, _ = title.partition("class_")
            return "0" if is_class and row.get(f"{prefix}count") else None

        return [row[title] if title in row else absent(title) for title in titles]

    rows = ([name, *cells(row)] for name, own in readers.items() for row in own)
    return table_text(["site", *titles], rows)
