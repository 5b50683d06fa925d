"""An audio input, read through its own PortAudio process."""

import json
import select
import subprocess
import sys
from collections.abc import Iterator, Mapping
from io import FileIO
from threading import Event
from typing import cast

import numpy as np

from edge_node.capture import portaudio
from edge_node.capture.portaudio import RECORD_HEAD
from edge_node.capture.sample_clock import SampleClock
from edge_node.capture.source import BLOCK_S, STALL_S, Source
from edge_node.detection.events import Block, highest_number, sensor_blocks
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair

OPENING_S = 10.0  # PortAudio probes every device first, which takes seconds on a small board
PIPE_BYTES = 1 << 20  # the most that Linux allows by default: 2.7 s of 48 kHz stereo


class AudioInput(Source):
    def __init__(
        self,
        name: str | None,
        numbers: Mapping[Channel, int],
        rate_hz: int | None = None,
        pair: Pair | None = None,
    ) -> None:
        """With no name, the system's default input."""
        self.channels = list(numbers)
        self._subject = name or "the default audio input"
        self._numbers, self._pair = numbers, pair
        self._request = json.dumps([name, highest_number(numbers, pair), rate_hz, BLOCK_S])

    def blocks(self, stop: Event) -> Iterator[Block]:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", portaudio.__name__, self._request],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA complains of every device that it does not find
            bufsize=0,
            pipesize=PIPE_BYTES,
            process_group=0,  # only the parent process handles Ctrl-C
        ) as process:
            try:
                yield from self._receive(cast(FileIO, process.stdout), stop)
            finally:
                process.kill()

    def _receive(self, pipe: FileIO, stop: Event) -> Iterator[Block]:
        line = b""
        while not line.endswith(b"\n"):
            line += self._fill(bytearray(1), pipe, OPENING_S)
        layout = json.loads(line)
        if "fault" in layout:
            raise UserError(*layout["fault"])
        rate_hz, length = layout["rate_hz"], layout["length"]
        record = bytearray(RECORD_HEAD.size + 4 * length * layout["channels"])
        frames = np.frombuffer(record, np.float32, offset=RECORD_HEAD.size).reshape(length, -1)
        clock = SampleClock(rate_hz)
        timeout_s = OPENING_S
        while not stop.is_set():
            arrived_s, overflowed = RECORD_HEAD.unpack_from(self._fill(record, pipe, timeout_s))
            timeout_s = STALL_S
            if overflowed:
                clock.restart()
            start_s = clock.stamp(length, arrived_s)
            yield from sensor_blocks(
                lambda index: frames[:, index].copy(),
                self._numbers,
                self._pair,
                rate_hz,
                start_s,
                follows=not overflowed,
            )

    def _fill(self, buffer: bytearray, pipe: FileIO, timeout_s: float) -> bytearray:
        rest = memoryview(buffer)
        while rest:
            ready, _, _ = select.select([pipe], [], [], timeout_s)
            if not ready or not (count := pipe.readinto(rest)):
                raise UserError(self._subject, "stopped giving sound", "Check its cable and power")
            rest = rest[count:]
        return buffer
