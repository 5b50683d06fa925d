import numpy as np
import pytest

from central_hub.counts.files.choices import Choices
from central_hub.forecast.count_file import read_counts
from roadside.errors import UserError


@pytest.fixture
def read(tmp_path):
    def counts(header, *rows, bin_minutes=None, **choices):
        path = tmp_path / "counts.csv"
        path.write_text("\n".join([header, *rows]), encoding="utf-8")
        return read_counts([path], Choices(**choices), bin_minutes)[0]

    return counts


def times(counts):
    return [counts.time(step).isoformat() for step in range(len(counts))]


def test_rows_are_sorted_and_repeats_blanks_and_gaps_are_no_counts(read):
    rows = ["09:00,7", "08:00,5", "08:15,0", "08:15,0", "08:45,-1", "09:15,"]
    counts = read("time,count", *(f"2024-03-01 {row}" for row in rows))
    np.testing.assert_equal(counts.values, [5, 0, np.nan, np.nan, 7])
    assert (counts.step_s, times(counts)[0]) == (900, "2024-03-01T08:00:00")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Site,A3\n\nDate,Time,Speed,Flow", "13/03/2024,{hour}:00,88,{count}"),
        ("Datum;Stunde;Kfz", "13.03.2024;{hour};{count}"),
        ("Report Date,Period,Total Volume", "13/03/2024 00:00:00,{hour}:00:00,{count}"),
        ("installed,when,n", "2001-01-01 10:00,2024-03-13T0{hour}:00,{count}"),
        ("time,lane 1 flow,lane 2 flow,flow", "2024-03-13 {hour}:00,100,{rest},{count}"),
        ("Datum;Uhrzeit;Zählung", "13.03.24;{hour}:00;{count}"),
        ("Year,Month,Day of week,Day,Hour,n", "2024,March,3,13,{hour},{count}"),
        ("Yr,M,D,HH,MM,Vol", "24,3,13,{hour},0,{count}"),
        ("YYYY,MM,DD,HH,Min speed,Vol", "2024,03,13,{hour},30,{count}"),
        ("Date;Heure;Nombre de véhicules;Vent", "13/03/2024;0{hour}h00;{count};3"),
        ("Date,Time,Vehicles per hour", "3/13/24,{hour} AM,{count}"),
        ("Date,Time,n", "20240313,{hour}00,{count}"),
        ("Date,Time,n", "2024-03-13,0{hour}:00-0{hour}:59,{count}"),
        ("Time,n", "202403130{hour}00,{count}"),
    ],
)
def test_the_time_and_the_count_are_found(read, header, row):
    counts = read(header, *(row.format(hour=h, count=h * 100, rest=h * 100 - 100) for h in (7, 8)))
    assert counts.values.tolist() == [700, 800]
    assert times(counts) == ["2024-03-13T07:00:00", "2024-03-13T08:00:00"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("date,time,n", ["30,1", "45,2", "100,3"]),
        ("date,hour,minute,n", ["0,30,1", "0,45,2", "1,0,3"]),
    ],
)
def test_minutes_are_not_taken_for_hours_or_counts(read, header, rows):
    counts = read(header, *(f"2024-03-13,{row}" for row in rows))
    assert (times(counts)[0], counts.step_s) == ("2024-03-13T00:30:00", 900)
    assert counts.values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "titles",
    [
        [f"{hour}:00" for hour in range(24)],
        [f"H{hour + 1:02}" for hour in range(24)],
        [f"{hour % 12 or 12} {'AP'[hour // 12]}M" for hour in range(24)],
    ],
)
def test_a_column_for_each_hour_is_one_series(read, titles):
    days = np.arange(100, 148).reshape(2, 24)
    rows = [
        f"7,2024-03-0{n},{','.join(map(str, day))},{day.sum()}" for n, day in enumerate(days, 1)
    ]
    table = [f"Station,Date,{','.join(titles)},Total", *rows]
    counts = read(*table)
    assert counts.values.tolist() == days.ravel().tolist()
    assert times(counts)[25] == "2024-03-02T01:00:00"
    assert read(*table, columns=["Total"]).values.tolist() == days.sum(axis=1).tolist()
    with pytest.raises(UserError, match="line 3: count 'x'"):
        read(*table[:2], table[2].replace(",130,", ",x,"))


@pytest.mark.parametrize(("title", "columns"), [("loop ", 24), ("h", 30)])
def test_numbered_detectors_are_not_hours(read, title, columns):
    header = ",".join(f"{title}{number + 1}" for number in range(columns))
    with pytest.raises(UserError, match="--column"):
        read(f"date,{header}", *(f"2024-03-0{day}" + ",5" * columns for day in (1, 2)))


def test_hours_1_to_24_are_named_by_their_ends(read):
    counts = read("Datum;Stunde;Kfz", *(f"20240210;{h:02};{h}" for h in range(1, 25)))
    assert (times(counts)[0], counts.values[0]) == ("2024-02-10T00:00:00", 1)


def test_a_late_stamp_joins_its_step(read):
    stamps = ["00:14", "00:29", "00:43", "00:59", "01:14"]
    counts = read("time,flow", *(f"2018-01-01 {stamp},3" for stamp in stamps))
    assert (len(counts), times(counts)[2]) == (5, "2018-01-01T00:44:00")


def test_offsets_are_kept_through_a_clock_change(read):
    stamps = [f"2024-10-27T{t}" for t in ("01:00:00+02:00", "02:00:00+02:00", "02:00:00+01:00")]
    counts = read("time,flow", *(f"{stamp},{count}" for count, stamp in enumerate(stamps)))
    assert (times(counts), counts.values.tolist()) == (stamps, [0, 1, 2])
    assert times(counts.extended(1))[-1] == "2024-10-27T03:00:00+01:00"


def test_single_vehicles_are_counted_in_whole_bins_only(read):
    stamps = ["08:07:11", "08:16:02", "08:16:09", "08:21:40", "08:46:33", "09:01:05"]
    counts = read(*(f"24.10.16 {stamp};00;032" for stamp in stamps))
    np.testing.assert_equal(counts.values, [np.nan, 3, 0, 1])


def test_an_outage_among_single_vehicles_is_a_gap_and_background_is_no_vehicle(read):
    seconds = np.r_[0:7200:9, 14_400:21_600:9]
    stamps = np.datetime64("2024-03-13T06:00:00") + seconds
    rows = [f"{stamp},{'car' if row % 2 else 'background'}" for row, stamp in enumerate(stamps)]
    expected = [np.nan, *[50] * 6, *[np.nan] * 10, *[50] * 6]
    np.testing.assert_equal(read("time,label", *rows).values, expected)


def test_counts_are_never_taken_for_single_vehicles(read):
    stamps = np.datetime64("2024-03-13T06:00:00") + 30 * np.arange(200)
    with pytest.raises(UserError, match="not at even steps"):
        read("time,n", *(f"{stamp},5" for stamp in stamps))
    with pytest.raises(UserError, match="Leave out --bin-minutes"):
        read("time,count", *(f"{stamp},5" for stamp in stamps[::30]), bin_minutes=60)


def test_an_unclear_count_column_is_asked_for(read):
    table = ["time,north flow,south flow,speed", "2024-03-01,1,2,50", "2024-03-02,3,4,50"]
    with pytest.raises(UserError, match=r"--column with one of 'north flow', 'south flow'\."):
        read(*table)
    assert read(*table, columns=["South Flow"]).values.tolist() == [2, 4]


def test_one_class_of_vehicle_is_not_taken_for_the_flow(read):
    with pytest.raises(UserError, match="one of 'cars', 'heavy vehicles'"):
        read("time,cars,heavy vehicles", "2024-03-01,9,2", "2024-03-02,8,4")


def test_day_and_month_are_asked_for(read):
    table = ["time,count", "01/02/2024 08:00,1", "01/02/2024 09:00,2"]
    with pytest.raises(UserError, match=r"line 2.*2024-02-01 or 2024-01-02.*--dates"):
        read(*table)
    assert times(read(*table, date_order="mdy"))[0] == "2024-01-02T08:00:00"


def test_two_series_in_one_file_are_not_mixed(read):
    rows = [f"2024-03-01 0{h}:00,{way},{h + ord(way)}" for h in range(3) for way in "NS"]
    with pytest.raises(UserError, match=r"line 3.*--where, such as 'way=N'"):
        read("time,way,count", *rows)
    assert read("time,way,count", *rows, where=[("way", "s")]).values.tolist() == [83, 84, 85]


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["2024-03-01 08:00", "2024-03-01 08:01", "1970-01-01 08:00"], "line 4.*600,000 steps"),
        (["2024-03-01 08:00", "2024-03-01 08:07", "2024-03-01 08:14"], "not at even steps"),
        (["2024-03-01 08:00Z", "2024-03-01 09:00"], "line 3.*another clock"),
        (["08:00", "09:00"], "no column of dates"),
    ],
)
def test_times_that_make_no_series_are_refused(read, stamps, message):
    with pytest.raises(UserError, match=message):
        read("time,count", *(f"{stamp},5" for stamp in stamps))


@pytest.mark.parametrize(
    ("name", "start", "step_s", "first_count"),
    [
        ("i94_hourly.csv", "2012-10-02T09:00:00", 3600, 5545),
        ("moers_vehicles.txt", "2016-10-24T08:30:00", 900, np.nan),
        ("paris_hourly.csv", "2024-10-01T05:00:00+02:00", 3600, 259),
        ("pems_test.csv", "2016-03-04T00:00:00", 300, 16),
        ("pems_train.csv", "2016-01-04T00:00:00", 300, 12),
        ("uk_a3_15min.csv", "2018-01-01T00:14:00", 900, 8),
        ("uk_m20_15min.csv", "2014-01-01T09:15:00", 900, 98),
    ],
)
def test_agencies_files_are_read_unedited(data, name, start, step_s, first_count):
    counts, _ = read_counts([data / "flow" / name], Choices())
    step = counts.first_step_from(counts.time(0).fromisoformat(start))
    assert (counts.time(step).isoformat(), counts.step_s) == (start, step_s)
    np.testing.assert_equal(counts.values[step], first_count)
