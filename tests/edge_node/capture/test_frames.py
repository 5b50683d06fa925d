import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_node.capture.frames import SYNC, Framer
from roadside.system.shipped import shipped
from testkit.rigs import FRAME_SAMPLES, corrupted, encode, frames_of

SAMPLES = np.random.default_rng(1).integers(-32768, 32768, (640, 2), dtype=np.int16)
FRAMES = [frame for _, frame in frames_of(SAMPLES, 20_000)]


def decode(*chunks):
    framer = Framer()
    return [run for chunk in chunks for run in framer.feed(chunk)]


def joined(runs):
    return np.concatenate([run.samples for run in runs])


def test_two_channels_at_20_khz_fit_921600_baud():
    assert 10 * len(FRAMES[0]) * 20_000 / FRAME_SAMPLES < 0.95 * 921_600


@given(st.integers(1, 700))
def test_chunk_size_changes_nothing(size):
    data = b"".join(FRAMES)
    runs = decode(*(data[at : at + size] for at in range(0, len(data), size)))
    assert np.array_equal(joined(runs), SAMPLES)
    assert [run.follows for run in runs] == [False] + [True] * (len(runs) - 1)


garbage = st.lists(st.binary(max_size=40) | st.sampled_from([SYNC, FRAMES[0][:20]])).map(b"".join)


@given(st.lists(garbage, min_size=len(FRAMES), max_size=len(FRAMES)))
def test_garbage_between_frames_costs_no_frame(junk):
    chunks = [part for pair in zip(junk, FRAMES, strict=True) for part in pair]
    assert np.array_equal(joined(decode(*chunks, bytes(2100))), SAMPLES)


@given(st.integers(0, len(FRAMES[0]) - 1), st.integers(1, 255))
def test_a_damaged_frame_is_interpolated_and_time_stays_true(at, flip):
    damaged = bytearray(FRAMES[4])
    damaged[at] ^= flip
    runs = decode(*FRAMES[:4], bytes(damaged), *FRAMES[5:], bytes(2100))
    lost = np.s_[4 * FRAME_SAMPLES : 5 * FRAME_SAMPLES]
    assert np.array_equal(np.delete(joined(runs), lost, 0), np.delete(SAMPLES, lost, 0))
    assert sum(run.patched for run in runs) == FRAME_SAMPLES


def test_one_byte_in_10000_corrupted_lets_no_wrong_sample_in():
    level = np.full((200_000, 2), (1234, -77), np.int16)
    first, *middle, last = (frame for _, frame in frames_of(level, 20_000))
    damaged = corrupted(b"".join(middle), 1e-4, np.random.default_rng(2))
    runs = decode(first, damaged, last, bytes(2100))
    assert np.array_equal(joined(runs), level)
    assert 0.01 < sum(run.patched for run in runs) / len(level) < 0.05


@pytest.mark.parametrize(
    ("first", "second", "follows"),
    [(2**32 - 64, 0, True), (5000, 0, False), (0, 20_000, False)],
    ids=["counter wraps", "board restarts", "long loss"],
)
def test_the_counter_shows_a_gap(first, second, follows):
    runs = decode(encode(SAMPLES[:64], 20_000, first), encode(SAMPLES[:64], 20_000, second))
    assert (runs[1].follows, runs[1].patched) == (follows, 0)


def test_a_newer_frame_is_noted_and_not_read():
    body = SYNC + b"\x02" + FRAMES[0][3:-4]
    framer = Framer()
    assert framer.feed(body + struct.pack("<I", zlib.crc32(body))) == []
    assert framer.newer_version == 2


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_example_firmware_packs_the_same_frame(tmp_path):
    program = """#include <stdio.h>
        #include "frame.h"
        int main(void) {
            frame_t frame;
            for (int at = 0; at < 128; at++) frame.samples[at] = at - 64;
            seal(&frame, 640);
            return !fwrite(&frame, sizeof frame, 1, stdout);
        }"""
    build = ["cc", "-I", shipped("deploy") / "firmware", "-o", tmp_path / "pack", "-xc", "-"]
    subprocess.run(build, input=program, text=True, check=True)
    expected = encode(np.arange(-64, 64, dtype=np.int16).reshape(64, 2), 20_000, 640)
    assert subprocess.check_output(tmp_path / "pack") == expected
