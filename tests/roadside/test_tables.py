import os
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from roadside.errors import UserError
from roadside.tables import parsing
from roadside.tables.content import MAX_BYTES
from roadside.tables.reading import read_table
from roadside.tables.writing import table_text, write_table

PARIS = ZoneInfo("Europe/Paris")


@pytest.fixture
def table(tmp_path):
    def read(text, *required, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return read_table(path, required, **options)

    return read


def column(*cells):
    return "x;note\n" + "".join(f"{cell};a\n" for cell in cells)


def utc(*texts):
    return [datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() for text in texts]


@pytest.mark.parametrize("required", [(), ("offset_s", "label")])
@pytest.mark.parametrize(
    "text",
    [
        "offset_s,label\n1.5,car\n20,container_truck",
        "\ufeffOffset (s) ; LABEL\r\n1,5; Car\r\n20;Container Truck\r\n",
        "offset_s\tlabel\r1.5\tcar\r20\tcontainer_truck\r",
        "Tally,\n,\nSite,Main Street\noffset_s,label\n1.5,car\n,\n  \n20,container_truck\n\n",
        'sep=,\n"label", "offset_s",\n"car", "1.5",\n"container_truck", "20",\n',
        "offset_s,label,note\n1.5,car\n20,container_truck,late,\nTotal,2,\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(table, text, required):
    read = table(text, *required)
    assert read.numbers("offset_s").tolist() == [1.5, 20]
    assert read.labels() == ["car", "container_truck"]


def test_a_lone_column_keeps_separators_in_its_values(table):
    read = table('My clips\npath\na, b.wav\n"c;d.wav"\n', "path")
    assert read.text("path") == ["a, b.wav", "c;d.wav"]


def test_a_file_without_a_header_keeps_its_first_row(table):
    read = table("1,7,0.5\n2,7,0.6\n", "frame", "track", headerless=["frame", "track"])
    assert list(read.titles) == ["frame", "track", "column_3"]
    assert read.numbers("frame").tolist() == [1, 2]


def test_labels_that_differ_in_case_or_accent_encoding_are_one(table):
    assert table(column("Vélo", "ve\u0301lo", "BUS")).labels("x") == ["Vélo", "Vélo", "bus"]
    assert table(column("north.", "North", "\uff4eorth")).labels("x") == ["North"] * 3


@pytest.mark.parametrize(
    ("cells", "counts", "expected"),
    [
        (["1.234,5", "2"], False, [1234.5, 2]),
        (["1,234.5", "1e3"], False, [1234.5, 1000]),
        (["1\u00a0234,5", "-0,25"], False, [1234.5, -0.25]),
        (["1.234", "950"], True, [1234, 950]),
        (["1,234", "950"], True, [1234, 950]),
        (["12.000", "7.000"], True, [12, 7]),
        (["12.345", "20"], False, [12.345, 20]),
        (["", "n/a", "032"], False, [np.nan, np.nan, 32]),
    ],
)
def test_numbers_in_either_convention(table, cells, counts, expected):
    np.testing.assert_equal(
        table(column(*cells), "x").numbers("x", blanks=True, counts=counts), expected
    )


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-01T13:05:00Z", "2024-03-14T00:00:00Z"),
        ("2024-03-01 14:05+01:00", "2024-03-13 19:00:00 -0500"),
        ("01/03/2024 13:05", "14/03/2024"),
        ("3/1/2024 1:05 PM", "3/14/2024 12:00:00 AM"),
        ("01.03.24 13:05:00,0", "13.03.24 24:00"),
        ("Fri, 1 Mar 2024 13:05 GMT", "March 14, 2024"),
        ("2024/03/01 13:05", "20240314"),
        ("1709298300.0", "1710374400000"),
    ],
)
def test_dates_in_any_unambiguous_spelling(table, cells):
    assert table(column(*cells)).times("x").tolist() == utc("2024-03-01 13:05", "2024-03-14")


def test_times_of_day_take_a_date_column_or_run_on_past_midnight(table):
    expected = utc("2024-03-01 23:59:30", "2024-03-02 00:01")
    dated = table("date,time\n2024-03-01,23:59:30\n2024-03-02,0:01\n")
    assert dated.times("time").tolist() == expected
    assert table("time\n23:59:30\n0:01\n").times("time", day=date(2024, 3, 1)).tolist() == expected


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_the_repeated_hour_is_told_apart_by_row_order(table, order):
    local = [f"2024-10-27 {time}" for time in ["02:10", "02:50", "02:10", "03:00"]]
    expected = utc(*(f"2024-10-27 {time}" for time in ["00:10", "00:50", "01:10", "02:00"]))
    assert table(column(*local[::order])).times("x", PARIS).tolist() == expected[::order]


def test_times_of_many_shapes_are_read_across_blocks_and_a_change_at_midnight(table, monkeypatch):
    monkeypatch.setattr("roadside.tables.cells._ROWS_AT_ONCE", 2)
    local = ["9.3.2024 8:05 PM", "09.03.2024 23:59:59,5", "10.3.2024 1:00", "11.3.2024 7:00 Z"]
    expected = utc("2024-03-10 01:05", "2024-03-10 04:59:59.5", "2024-03-10 05:00", "2024-03-11 07")
    havana = ZoneInfo("America/Havana")
    assert table(column(*local)).times("x", havana).tolist() == expected
    with pytest.raises(UserError, match=r"line 6.*skipped or repeated"):
        table(column(*local, "10.3.2024 0:30")).times("x", havana)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3: x '01/02/2024' could be 2024-02-01 or 2024-01-02"),
        (["24-03-13", "24-03-14"], "could be 2013-03-24 or 2024-03-13"),
        (["13/01/2024", "01/14/2024"], "line 3: x '01/14/2024' is not a date in the order"),
        (["2024-03-31 02:30"], "skipped or repeated by a clock change in Europe/Paris"),
        (["2024-03-01 25:00"], "is not a time"),
        (["08:00"], "has no date"),
        (["2024-03-01 13:00 AM"], "line 2.*is not a time"),
        (["2024-03-01T07:00:00+99:99"], "line 2.*no real UTC offset"),
        (["2024-03-01T07:00:00+23:00"], "line 2.*no real UTC offset"),
    ],
)
def test_ambiguous_times_are_refused(table, cells, message):
    with pytest.raises(UserError, match=message):
        table(column(*cells)).times("x", PARIS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Title\n\nx,note\n1,"two\nlines"\n\n,\nfast,b\n', "line 8: x 'fast' is not a number"),
        ("x,note\n1,a\n,b\n", "line 3: x is empty"),
        ("x,note\n1.5,a\n2,5,b\n", "line 3: 'b' is beyond the last of the 2 columns"),
        ("x;note\n1.5;a\n2.5;a\n2,5;b\n", "line 4: x '2,5' is not a number"),
        ("x,note\ninf,a\n", "not a finite number"),
        ('x,note\n1,a\n2,"b\n3,c\n', "line 3: a quote is never closed"),
        ('x,note\n1,"big\n2,ok\n3,12" wheels\n4,ok\n', "line 2: a quote is never closed"),
        ('x,note\n1,ok\n2,"big\n3,12"\n4,ok\n', "line 3: a quote is never closed"),
        ("y,note\n1,a\n", "has no x column, only 'y, note'"),
        ("x,X\n1,2\n", "two columns"),
        ("x,note\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_line(table, text, message):
    with pytest.raises(UserError, match=message):
        table(text, "x").numbers("x")


def test_missing_foreign_and_oversize_files_are_refused(tmp_path):
    path = tmp_path / "table.csv"
    with pytest.raises(UserError, match="Check the path"):
        read_table(path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="is a pipe"):
        read_table(tmp_path / "pipe")
    path.write_bytes(b"PK\x03\x04 not a workbook")
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read_table(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="over the limit"):
        read_table(path)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("Crèche à côté", "cp1252"),
        ("Südstraße", "cp1252"),
        ("ciężarówka", "cp1250"),
        ("грузовик", "cp1251"),
        ("大型トラック、小型貨物車と乗用車", "cp932"),
        ("vélo", "utf-16"),
    ],
)
def test_text_in_another_encoding(tmp_path, label, encoding):
    (tmp_path / "t.csv").write_text("x;label\n" + f"1;{label}\n" * 9, encoding)
    assert read_table(tmp_path / "t.csv", ["x"]).labels() == [label] * 9


def test_a_workbook_gives_its_longest_sheet_with_the_numbers_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "d/m/yy h:mm"}) as book:
        book.add_worksheet("Cover").write(0, 0, "Survey")
        sheet = book.add_worksheet("Data")
        sheet.write_row(2, 1, ["Time", "x", "Label"])
        sheet.write_row(3, 1, [datetime.fromisoformat("2024-03-01 13:05:07"), 1.25, 3])
        sheet.write_row(4, 1, [date(2024, 3, 2), "fast", "Car"])
    read = read_table(tmp_path / "t.xlsx", ["time"])
    assert read.times("time").tolist() == utc("2024-03-01 13:05:07", "2024-03-02")
    assert (read.labels(), read.sheet) == (["3", "car"], "Data")
    with pytest.raises(UserError, match="line 5: x 'fast'"):
        read.numbers("x")
    with pytest.raises(UserError, match="one of 'Cover', 'Data'"):
        read_table(tmp_path / "t.xlsx", sheet="Other")


@pytest.mark.parametrize("header", ["", "frame id x y\n"])
def test_numbers_may_be_separated_by_spaces(table, header):
    names = ["frame", "id", "x", "y"]
    read = table(f"{header}1 7 10.5 -1\n 2  7 11 -1 \n", *names, headerless=names)
    assert read.numbers("x").tolist() == [10.5, 11]


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    assert table_text(["a"], [["=1+1", "@x", -2.5, None]]) == "a\r\n'=1+1,'@x,-2.5,\r\n"


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.text("'=-@ \t\n,;\"aé")), min_size=1))
def test_what_is_written_reads_back_unchanged(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("written") / "table.csv"
    write_table(path, ["number", "text"], rows)
    read = read_table(path, ["number", "text"])
    assert list(zip(read.numbers("number"), read.text("text", blanks=True), strict=True)) == rows


def test_a_table_with_no_rows_has_empty_columns_where_that_is_allowed(table):
    read = table("time,label,speed_kmh\n", "time", allow_empty=True)
    assert (len(read.times("time")), read.labels(), len(read.numbers("speed_kmh"))) == (0, [], 0)


def test_a_file_of_many_blocks_keeps_its_rows_in_order(table):
    read = table("x,label\n" + "".join(f"{row},c{row // 70_000}\n" for row in range(210_000)))
    assert read.numbers("x").tolist() == list(range(210_000))
    assert read.labels() == [f"c{row // 70_000}" for row in range(210_000)]


def test_a_file_read_in_pieces_keeps_its_rows_and_line_numbers(table, monkeypatch):
    monkeypatch.setattr(parsing, "PIECE_BYTES", 40)
    notes = ["a", '"two\nlines"', "b", "c"] * 30
    text = "Title\nx,note\n" + "".join(f"{x},{note}\n" for x, note in enumerate(notes)) + "120\n"
    read = table(text, "x")
    assert read.numbers("x").tolist() == list(range(121))
    assert read.text("note", blanks=True) == [*(note.strip('"') for note in notes), ""]
    with pytest.raises(UserError, match=f"line {len(text.splitlines()) + 1}: 'more' is beyond"):
        table(text + "121,a,more\n", "x")
