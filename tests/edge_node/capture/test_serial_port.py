import itertools
from contextlib import closing
from threading import Event

import numpy as np
import pytest
import serial

from edge_node.capture import serial_port
from edge_node.capture.capture import Capture, sources_for
from edge_node.capture.counters import is_counter
from edge_node.capture.sensor_health import SensorHealth
from edge_node.capture.serial_port import SerialPort
from edge_node.capture.source import Lost
from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.site.sensors import Sensor
from roadside.system.clock import boot_s
from testkit.rigs import Digitiser, frames_of

COUNT = np.arange(2_000_000).astype(np.int16)
RAMPS = np.column_stack([COUNT, -COUNT])


@pytest.fixture
def digitiser(tmp_path):
    with Digitiser(tmp_path / "adc") as plugged:
        yield plugged


def first_blocks(source, count=1):
    with closing(source.blocks(Event())) as blocks:
        return list(itertools.islice(blocks, count))


def test_two_sensors_share_a_port_and_every_sample_comes(digitiser):
    sensors = {
        "microphone": Sensor(serial=digitiser.path),
        "geophone": Sensor(serial=digitiser.path, channel=2),
    }
    [source] = sources_for(sensors)
    digitiser.send(frames_of(RAMPS, 20_000))
    blocks = first_blocks(source, 6)
    sound, ground = (np.concatenate([b.samples for b in blocks[i::2]]) * 32768 for i in (0, 1))
    assert set(np.diff(sound) % 65536) == {1}
    assert set((sound + ground) % 65536) == {0}
    assert blocks[0].rate_hz == 20_000


def test_text_is_scaled_and_its_rate_measured(digitiser, monkeypatch):
    monkeypatch.setattr(serial_port, "RATE_TRIAL_S", 1.0)
    digitiser.send((n / 400, b"256\r\n") for n in itertools.count())
    [block] = first_blocks(SerialPort(digitiser.path, {"geophone": 1}, 115_200, full_scale=1024))
    assert set(block.samples) == {0.25}
    assert block.rate_hz == pytest.approx(400, rel=0.3)


def test_capture_resumes_after_unplugging(digitiser):
    digitiser.send(frames_of(RAMPS, 20_000))
    with Capture([SerialPort(digitiser.path, {"geophone": 2})]) as capture:
        events = capture.events(Event())
        before = next(event for event in events if isinstance(event, Block))
        unplugged_s = boot_s()
        digitiser.unplug()
        lost = next(event for event in events if isinstance(event, Lost))
        digitiser.plug()
        digitiser.send(frames_of(np.full_like(RAMPS, 4096), 20_000))
        after = next(event for event in events if isinstance(event, Block))
    assert "Plug it in" in str(lost.fault)
    assert set(after.samples) == {4096 / 32768}
    # A block ends when its last sample arrives. Its start depends on how many were waiting.
    assert before.end_s <= unplugged_s <= after.end_s


@pytest.mark.parametrize(
    ("line", "settings", "words"),
    [
        (b"", {}, "sends nothing"),
        (b"\xf8\x80", {}, "Set `baud`"),
        (b"no ADC found\n", {}, "text such as 'no ADC found'"),
        (b"0,512\n1,9000\n", {"rate_hz": 1000}, "a channel's number"),
        (b"1\n", {"rate_hz": 500}, "no channel 2"),
        (b"1 2\n" * 20, {"rate_hz": 100}, "far more than 100 samples"),
    ],
    ids=["silent", "wrong baud", "words", "numbered", "too few channels", "too fast"],
)
def test_a_device_that_does_not_match_its_settings_is_named(
    digitiser, monkeypatch, line, settings, words
):
    if not settings:
        monkeypatch.setattr(serial_port, "OPENING_S", 0.4)
    digitiser.send((n / 500, line) for n in itertools.count())
    with pytest.raises(UserError, match=words):
        first_blocks(SerialPort(digitiser.path, {"geophone": 2}, **settings), 50)


@pytest.mark.parametrize("first_us", [1_004_000, 1_800_000_000_000_000])
def test_a_column_of_times_is_not_taken_for_the_signal(digitiser, monkeypatch, first_us):
    monkeypatch.setattr(serial_port, "COLUMN_TRIAL_S", 0.2)
    digitiser.send((n / 250, b"%d,512\n" % (first_us + 4000 * n)) for n in itertools.count())
    with pytest.raises(UserError, match=r"counter or a time as channel 1.*`channel = 2`"):
        first_blocks(SerialPort(digitiser.path, {"geophone": 1}, rate_hz=250))
    [block] = first_blocks(SerialPort(digitiser.path, {"geophone": 2}, rate_hz=250))
    assert set(block.samples) == {512 / 32768}


def test_counters_are_told_from_signals():
    n, noise = np.arange(750.0), np.random.default_rng(1).normal(size=750)
    assert all(map(is_counter, [n, n % 256, n % 16, n // 8, n / 250, n // 250]))
    signals = [noise, (noise / 2.5).round(), 0 * n, np.sin(n / 40), -np.exp(-n / 200)]
    assert not any(map(is_counter, signals))


def test_a_digitiser_that_sends_an_eighth_of_its_frames_is_not_ok(digitiser):
    frames = enumerate(frames_of(RAMPS, 20_000))
    digitiser.send(frame for number, frame in frames if number % 64 < 8)  # losses of 0.18 s
    health = SensorHealth()
    for block in first_blocks(SerialPort(digitiser.path, {"microphone": 1}), 24):
        health.push(block)
    assert health.state == "lost"
    assert health.status().lost_share == pytest.approx(7 / 8, abs=0.05)


def test_a_second_reader_is_refused(digitiser):
    with serial.Serial(str(digitiser.path), exclusive=True), pytest.raises(UserError) as refusal:
        first_blocks(SerialPort(digitiser.path, {"geophone": 1}))
    assert "other program" in refusal.value.remedy


def test_two_baud_rates_for_one_port_are_refused(tmp_path):
    sensors = {
        "microphone": Sensor(serial=tmp_path, baud=9600),
        "geophone": Sensor(serial=tmp_path, baud=115_200),
    }
    with pytest.raises(UserError, match="two values of baud"):
        sources_for(sensors)
