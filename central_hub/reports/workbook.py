"""A report as an Excel workbook: real dates and numbers, with users' text kept as text."""

import io
import re
from datetime import date, datetime
from functools import cache
from typing import Any

import xlsxwriter

from central_hub.counts.local_time import DAY_S
from central_hub.reports import hour_tables, listings, method, summary
from central_hub.reports.cells import Cell, Figure, Listing, text_of
from central_hub.reports.report import Report

_NUMBER_FORMATS = {
    "whole": "#,##0",
    "scaled": '#,##0"*"',
    "tenths": "0.0",
    "factor": "0.000",
    "share": "0.0%",
    "clock": "hh:mm",
    "duration": "[h]:mm:ss",
}
_BLUE, _ORANGE, _PALE, _RULE = "#2166AC", "#D9730D", "#EEF3F8", "#D5DCE3"
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 16, "font_color": _BLUE},
    "heading": {"bold": True, "font_size": 12, "font_color": _BLUE},
    "header": {"bold": True, "bg_color": _BLUE, "font_color": "white", "text_wrap": True},
    "row": {"bottom": 1, "bottom_color": _RULE},
    "total": {"bottom": 1, "bottom_color": _RULE, "bold": True, "bg_color": _PALE},
    "basis": {"bottom": 1, "bottom_color": _RULE, "indent": 1, "font_color": "#5A6775"},
    "sentence": {"text_wrap": True, "valign": "top"},
}
_HEADER_ROW = 2
_CHART_ROWS = 15
_LONGEST_SHEET_NAME = 31
_SENTENCE_WIDTH = 100


def as_workbook(report: Report) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as book:
        book.set_properties({"title": report.title, "comments": "Made by passby"})
        _Writer(book, report).write()
    return content.getvalue()


def _as_text(name: str) -> str:
    """XlsxWriter takes a series' name for a formula if it looks like `Sheet!A1`."""
    return name.replace("!", "")


class _Writer:
    """Each sheet is written from top to bottom, which keeps a year's bins out of memory."""

    def __init__(self, book: Any, report: Report) -> None:
        self._book, self._report = book, report
        self._format = cache(self._new_format)

    def write(self) -> None:
        report, first = self._report, self._sheet("Summary")
        charts = [self._hours()]
        days, groups = listings.days(report), report.speeds.groups
        self._tables("Days", days)
        if len(days.rows) > 1:
            charts.append(self._bars("Vehicles counted each day", "Days", days, "ddd d mmm"))
        self._tables("Classes", listings.classes(report))
        if groups:
            by_speed = listings.speed_bins(report, groups)
            self._tables("Speeds", by_speed, listings.speeds(report, groups))
            row, last = _HEADER_ROW, len(by_speed.header) - 1
            ranges = ["Speeds", row, 1, row, last], ["Speeds", row + 1, 1, row + 1, last]
            charts.append(self._chart("column", by_speed.title, [(None, *ranges)]))
        bins = listings.bins(report, by_class=True)
        self._tables("Bins", bins)
        if len(days.rows) == 1:
            charts.append(self._bars(f"Vehicles in {bins.title.lower()}", "Bins", bins, "hh:mm"))
        self._tables("Gaps", listings.gaps(report))
        self._method()
        self._summary(first, list(filter(None, charts)))

    def _summary(self, sheet: Any, charts: list[Any]) -> None:
        report = self._report
        for column, width in enumerate((34, 22, 44)):
            sheet.set_column(column, column, width)
        self._put(sheet, 0, 0, report.title, "title")
        self._put(sheet, 1, 0, report.study.place or "Traffic report", "plain")
        start, end = report.local(report.start_s), report.local(report.end_s)
        for row, (name, moment) in enumerate((("From", start), ("Until", end)), 3):
            self._put(sheet, row, 0, name, "row")
            self._put(sheet, row, 1, moment, "row", "right")
            self._put(sheet, row, 2, str(report.zone), "basis")
        for row, (name, value, detail) in enumerate(summary.headlines(report), 5):
            self._put(sheet, row, 0, name, "row")
            self._put(sheet, row, 1, value, "total", "right")
            self._put(sheet, row, 2, detail, "basis")
        for number, chart in enumerate(charts):
            sheet.insert_chart(row + 2 + number * _CHART_ROWS, 0, chart)
        sheet.fit_to_pages(1, 1)

    def _hours(self) -> Any:
        """A sheet for each direction, and the chart of their average weekday or first day."""
        series = []
        for name, volumes in hour_tables.volumes_by_name(self._report):
            if not (days := hour_tables.day_columns(volumes)):
                return None
            columns = hour_tables.averages(volumes) * (len(days) > 1) + days
            table = hour_tables.hour_table(f"Vehicles by hour, {name}", columns)
            sheet = self._tables(f"Hours, {name}", table)
            first, last = _HEADER_ROW + 1, _HEADER_ROW + 24
            ranges = [sheet, first, 0, last, 0], [sheet, first, 1, last, 1]
            series.append((_as_text(name), *ranges))
        return self._chart("line", f"Vehicles an hour, {text_of(columns[0][0])}", series, "hh:mm")

    def _method(self) -> None:
        sheet = self._sheet("Method")
        sheet.set_column(0, 0, _SENTENCE_WIDTH)
        self._put(sheet, 0, 0, method.TITLE, "heading")
        for row, text in enumerate([*method.notes(self._report), *method.rules(self._report)], 2):
            sheet.set_row(row, 15 * (len(text) // _SENTENCE_WIDTH + 1) + 6)
            self._put(sheet, row, 0, text, "sentence")

    def _tables(self, name: str, *tables: Listing) -> str:
        """One below another, on a new sheet. It gives the sheet's name."""
        sheet, row = self._sheet(name), 0
        widths: dict[int, int] = {}
        for table in tables:
            self._put(sheet, row, 0, table.title, "heading")
            sheet.set_row(row + _HEADER_ROW, 32)
            for number, cells in enumerate([table.header, *table.rows]):
                is_total = table.first_total is not None and number > table.first_total
                style = "header" if not number else "total" if is_total else "row"
                for column, cell in enumerate(cells):
                    align = "right" if column else "left"
                    self._put(sheet, row + _HEADER_ROW + number, column, cell, style, align)
                    if 0 < number < 200:
                        widths[column] = max(widths.get(column, 0), len(text_of(cell) or ""))
            row += _HEADER_ROW + len(table.rows) + 1
            self._put(sheet, row, 0, table.footnote, "plain")
            row += 1
        for column in range(max(len(table.header) for table in tables)):
            sheet.set_column(column, column, min(max(widths.get(column, 0) + 2, 12), 50))
        if len(tables) == 1:
            sheet.freeze_panes(_HEADER_ROW + 1, 1)
            sheet.repeat_rows(_HEADER_ROW)
        if tables[0].first_total:
            sheet.set_landscape()
            sheet.repeat_columns(0)
            sheet.fit_to_pages(-(-len(tables[0].header) // 17), 1)
        return sheet.name

    def _sheet(self, wanted: str) -> Any:
        """Excel limits a sheet's name, and a direction's is the user's."""
        name = re.sub(r"[^\w ,.()-]", " ", wanted)[:_LONGEST_SHEET_NAME].strip()
        if name.casefold() in (sheet.name.casefold() for sheet in self._book.worksheets()):
            name = f"{name[: _LONGEST_SHEET_NAME - 2]} {len(self._book.worksheets())}"
        sheet = self._book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer("&L&A&RPage &P of &N")
        return sheet

    def _put(
        self, sheet: Any, row: int, column: int, cell: Cell, style: str, align: str = "left"
    ) -> None:
        if isinstance(cell, Figure):
            value = cell.value / DAY_S if cell.form in ("clock", "duration") else cell.value
            form = self._format(style, align, _NUMBER_FORMATS[cell.form])
            sheet.write_number(row, column, value, form)
        elif isinstance(cell, datetime):
            form = self._format(style, align, f"ddd yyyy-mm-dd hh:mm{':ss' * bool(cell.second)}")
            sheet.write_datetime(row, column, cell.replace(tzinfo=None), form)
        elif isinstance(cell, date):
            form = self._format(
                style, align, "ddd d mmm" if style == "header" else "ddd yyyy-mm-dd"
            )
            sheet.write_datetime(row, column, cell, form)
        elif cell:
            # XlsxWriter takes text between these two tags for its own markup.
            text = f"{cell} " if cell.endswith("</r>") else cell
            sheet.write_string(row, column, text, self._format(style, align, "@"))
        else:
            sheet.write_blank(row, column, None, self._format(style, align, "General"))

    def _new_format(self, style: str, align: str, number_format: str) -> Any:
        return self._book.add_format(
            {"align": align, "num_format": number_format, **_STYLES[style]}
        )

    def _bars(self, title: str, sheet: str, table: Listing, axis_format: str) -> Any:
        first, last = _HEADER_ROW + 1, _HEADER_ROW + len(table.rows)
        ranges = [sheet, first, 0, last, 0], [sheet, first, 1, last, 1]
        return self._chart("column", title, [(None, *ranges)], axis_format)

    def _chart(self, kind: str, title: str, series: list[Any], axis_format: str = "General") -> Any:
        chart = self._book.add_chart({"type": kind})
        colours = (_BLUE, _ORANGE, "#1B9E77", "#8893A0")
        for (name, categories, values), colour in zip(series, colours, strict=False):
            paint = {"line": {"color": colour, "width": 2}}
            look = paint if kind == "line" else {"fill": {"color": colour}, "gap": 25}
            chart.add_series({"name": name, "categories": categories, "values": values, **look})
        chart.set_title({"name": title, "name_font": {"size": 11, "color": _BLUE}})
        chart.set_legend({"position": "bottom"} if len(series) > 1 else {"none": True})
        every = {"interval_unit": 2} if kind == "line" else {}
        chart.set_x_axis({"num_format": axis_format, "text_axis": True} | every)
        grid = {"visible": True, "line": {"color": _RULE}}
        chart.set_y_axis({"major_gridlines": grid, "line": {"none": True}, "num_format": "#,##0"})
        chart.set_chartarea({"border": {"color": _RULE}})
        chart.set_size({"width": 718, "height": 20 * _CHART_ROWS - 12})
        return chart
