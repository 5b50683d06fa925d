import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_node.capture.text import TextReader


def read(data, size):
    reader = TextReader()
    runs = [run for at in range(0, len(data), size) for run in reader.feed(data[at : at + size])]
    return np.concatenate([run.samples for run in runs]), sum(run.patched for run in runs)


@pytest.mark.parametrize("size", [1, 37, 10_000])
@pytest.mark.parametrize(
    ("form", "width"),
    [
        ("{0}\n", 1),
        ("{0}\r\n\r\n", 1),
        ("{0}\r", 1),
        ("{0}\t", 1),
        ("{0}.0 ", 1),
        ("{0}\t-{0}\r\n", 2),
        ("{0}, -{0}.00\n", 2),
        ("geo:{0},mic:-{0}\n", 2),
        (">geo:{0}\n", 1),
        ("Sensor 1 = {0} mV\n", 1),
        ("2027-03-01T07:00:01.250,{0}\n", 1),
        ("\x1b[0;32mvalue: {0}\x1b[0m\n", 1),
        ("{0}\nbattery low\n", 1),
        ("geo:{0} ", 1),
        ("AIN0: {0}  -{0}.00V\n", 2),
        ("({0}, -{0})\n", 2),
        ('{{"x": {0}, "y": -{0}}}\n', 2),
    ],
)
def test_numbers_are_read_as_firmware_prints_them(form, width, size):
    text = "".join(form.format(number) for number in range(1000, 1100))
    samples, patched = read(text[2:].encode(), size)  # the port opens in the middle of a number
    assert np.array_equal(samples, np.outer(np.arange(1001, 1100), [1, -1][:width]))
    assert patched == 0


@pytest.mark.parametrize("size", [1, 37, 10_000])
@pytest.mark.parametrize("skipped", range(3))
@pytest.mark.parametrize(
    "form",
    [
        "AIN2: {0}\nAIN10: -{0}\n",
        ">geo:{0}\n>mic:-{0}\n",
        "------\r\nChannel 0: {0}\r\nChannel 1: -{0}\r\n",
        "ch[0]={0}\nch[1]=-{0}\n\n",
        "0: {0}\n1: -{0}\n",
    ],
)
def test_named_lines_in_turn_are_channels_wherever_the_port_opens(form, skipped, size):
    lines = "".join(map(form.format, range(1000, 1100))).splitlines(keepends=True)
    samples, patched = read("".join(lines[skipped:]).encode(), size)
    assert len(samples) >= 98
    assert np.array_equal(samples, np.outer(np.arange(1100 - len(samples), 1100), [1, -1]))
    assert patched == 0


def test_a_damaged_line_of_several_keeps_the_channels_in_step():
    lines = b"a:1\nb:2\n" * 20 + b"a:3\nb\xfe4\n" + b"a:ovf\nb:6\n" + b"a:7\nb:8\n"
    samples, patched = read(lines, 10)
    assert (samples[-3:].tolist(), patched) == ([[3, 2], [3, 6], [7, 8]], 2)


def test_a_greeting_is_skipped_and_a_bad_line_keeps_its_place_in_time():
    lines = b"\xff\x00\nGeophone v2\nready\n" + b"7\n" * 20 + b"8\n1\xfe3\nnan\n4 5\n9\n"
    samples, patched = read(lines, 10)
    assert samples[:, 0].tolist() == [7] * 20 + [8, 8, 8, 8, 9]
    assert patched == 3


def test_a_wrong_baud_rate_gives_no_samples():
    reader, random = TextReader(), np.random.default_rng(3)
    assert not any(reader.feed(random.bytes(3000)) for _ in range(100))
    assert not reader.example


@given(st.lists(st.binary() | st.text("0123456789e.-, \n").map(str.encode)))
def test_any_bytes_give_only_finite_samples(chunks):
    reader = TextReader()
    runs = [run for chunk in [b"1\n" * 20, *chunks] for run in reader.feed(chunk)]
    assert all(np.isfinite(run.samples).all() for run in runs)
