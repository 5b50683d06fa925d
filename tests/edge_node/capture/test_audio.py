import json
import os
import shutil
import signal
from itertools import chain, count, islice
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from edge_node.capture import audio, portaudio
from edge_node.capture.audio import AudioInput
from edge_node.capture.capture import Capture
from edge_node.capture.inventory import list_inputs
from edge_node.capture.source import Lost
from edge_node.detection.events import Block
from roadside.errors import UserError
from testkit.rigs import SoundCard

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")


@pytest.fixture
def card(tmp_path_factory, monkeypatch):
    with SoundCard(tmp_path_factory.mktemp("card")) as plugged:
        for name, value in plugged.environment.items():
            monkeypatch.setenv(name, value)
        yield plugged


def next_of(kind, events):
    return next(event for event in events if isinstance(event, kind))


def test_each_sensor_gets_its_own_channel_of_a_device(card, tmp_path):
    tones = 0.3 * np.sin(2 * np.pi * np.outer(np.arange(20 * 8000) / 8000, [1000, 40]))
    soundfile.write(tmp_path / "tones.wav", tones, 8000)
    card.play(tmp_path / "tones.wav")
    pitches_hz = {}
    with Capture([AudioInput("PULSE", {"microphone": 1, "geophone": 2})]) as capture:
        events = capture.events(Event())
        while len(pitches_hz) < 2:
            block = next_of(Block, events)
            if block.samples.std() > 0.2:
                peak = np.abs(np.fft.rfft(block.samples)).argmax()
                pitches_hz[block.channel] = round(peak * block.rate_hz / len(block.samples))
    assert pitches_hz == {"microphone": 1000, "geophone": 40}


def hang_the_driver(card):
    for children in Path("/proc/self/task").glob("*/children"):
        for pid in children.read_text().split():
            if portaudio.__name__ in Path(f"/proc/{pid}/cmdline").read_text():
                os.kill(int(pid), signal.SIGSTOP)


def replug(card):
    card.unplug()
    card.plug()


@pytest.mark.parametrize("fault", [replug, hang_the_driver])
def test_capture_resumes_by_itself(card, monkeypatch, fault):
    monkeypatch.setattr(audio, "STALL_S", 0.6)
    with Capture([AudioInput("pulse", {"microphone": 1})]) as capture:
        events = capture.events(Event())
        before = next_of(Block, events)
        fault(card)
        assert "stopped giving sound" in str(next_of(Lost, events).fault)
        assert next_of(Block, events).start_s > before.start_s + 0.5


@pytest.mark.parametrize(
    ("name", "number", "words"), [("USB Audio", 1, "passby devices"), ("pulse", 99, "channel 99")]
)
def test_a_device_that_does_not_match_its_settings_is_named(card, name, number, words):
    with pytest.raises(UserError, match=words):
        next(AudioInput(name, {"microphone": number}).blocks(Event()))


def test_a_device_is_opened_at_a_rate_that_it_takes(monkeypatch):
    """PulseAudio takes any rate, so a raw ALSA device has to be imitated."""

    def stream(rate_hz, **_):
        if rate_hz != 16_000:
            raise RuntimeError("Invalid sample rate", -9997)
        return rate_hz

    device = {"name": "USB", "index": 0, "max_input_channels": 1, "default_samplerate": 44_100}
    library = SimpleNamespace(
        query_devices=lambda *_: device, RawInputStream=stream, PortAudioError=RuntimeError
    )
    monkeypatch.setattr(portaudio, "_portaudio", lambda: library)
    assert portaudio.open_input("USB", 1, None) == 16_000
    with pytest.raises(UserError, match="Leave rate_hz out"):
        portaudio.open_input("USB", 1, 20_000)


def test_an_overflow_becomes_a_gap(tmp_path):
    """PulseAudio buffers for long, so the capture process's output is imitated."""
    records = [(10.25, False), (10.5, False), (13.25, True)]
    (tmp_path / "pipe").write_bytes(
        b'{"rate_hz": 400, "channels": 1, "length": 100}\n'
        + b"".join(portaudio.RECORD_HEAD.pack(*record) + bytes(400) for record in records)
    )
    with (tmp_path / "pipe").open("rb", buffering=0) as pipe:
        blocks = AudioInput("any", {"microphone": 1})._receive(pipe, Event())
        starts = [(block.start_s, block.follows) for block in islice(blocks, 3)]
    assert starts == [(10, True), (10.25, True), (13, False)]


class LateFlagStream:
    """Reads as PortAudio does from ALSA. Each sample is its own number, and 1000 are lost."""

    samplerate, read_available = 400, 0

    def __init__(self, lost_at):
        self._numbers, self._overrun = chain(range(lost_at), count(lost_at + 1000)), False
        self._first_after = lost_at + 1000

    def read(self, length):
        numbers, flag = list(islice(self._numbers, length)), self._overrun
        self._overrun = self._first_after in numbers
        return np.array(numbers, "f").tobytes(), flag


@pytest.mark.parametrize("lost_at", [200, 250, 298])
def test_no_sound_from_after_an_overflow_is_dated_before_it(lost_at):
    due, head = 0, portaudio.RECORD_HEAD
    for record in islice(portaudio.records(LateFlagStream(lost_at), 100), 5):
        numbers = np.frombuffer(record[head.size :], "f")
        assert np.array_equal(numbers, numbers[0] + np.arange(100))
        assert head.unpack_from(record)[1] == (numbers[0] != due)
        due = numbers[-1] + 1
    assert due == 1600


def test_each_name_that_devices_prints_selects_its_input_alone(monkeypatch):
    import sounddevice

    names = ["USB Audio: - (hw:1,0)", "USB PnP Audio: - (hw:2,0)", "Yeti: USB (hw:3,0)", "a", "a"]
    devices = [
        {"name": name, "index": index, "hostapi": index // 4}
        | {"max_input_channels": 1, "default_samplerate": 48_000}
        for index, name in enumerate(names)
    ]

    def query(name=None, kind=None):
        return devices[sounddevice._get_device_id(name, kind, True)] if name else devices

    monkeypatch.setattr(sounddevice, "query_devices", query)
    monkeypatch.setattr(sounddevice, "query_hostapis", lambda i: {"name": ["ALSA", "JACK"][i]})
    printed = [row.setting.split('"')[1] for row in list_inputs() if row.kind == "audio"]
    assert [query(name, "input") for name in printed] == devices
    assert printed[:3] == [names[0], "USB PnP Audio: -", "Yeti: USB"]


def test_devices_says_what_to_write_in_the_site_file(card, passby):
    rows = map(json.loads, passby("devices", "--json").stdout.splitlines())
    assert '{ device = "pulse" }' in [row["setting"] for row in rows]
