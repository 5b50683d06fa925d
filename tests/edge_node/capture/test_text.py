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
    ],
)
def test_numbers_are_read_as_firmware_prints_them(form, width, size):
    text = "".join(form.format(number) for number in range(1000, 1100))
    samples, patched = read(text[2:].encode(), size)  # the port opens in the middle of a number
    assert np.array_equal(samples, np.outer(np.arange(1001, 1100), [1, -1][:width]))
    assert patched == 0


def test_a_greeting_is_skipped_and_a_bad_line_keeps_its_place_in_time():
    lines = b"\xff\x00\nGeophone v2\nready\n" + b"7\n" * 20 + b"8\n1\xfe3\nnan\n4 5\n9\n"
    samples, patched = read(lines, 10)
    assert samples[:, 0].tolist() == [7] * 20 + [8, 8, 8, 8, 9]
    assert patched == 3


def test_a_wrong_baud_rate_gives_no_samples():
    reader, random = TextReader(), np.random.default_rng(3)
    assert not any(reader.feed(random.bytes(3000)) for _ in range(100))


@given(st.lists(st.binary() | st.text("0123456789e.-, \n").map(str.encode)))
def test_any_bytes_give_only_finite_samples(chunks):
    reader = TextReader()
    runs = [run for chunk in [b"1\n" * 20, *chunks] for run in reader.feed(chunk)]
    assert all(np.isfinite(run.samples).all() for run in runs)
