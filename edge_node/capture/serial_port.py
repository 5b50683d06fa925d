"""A digitiser on a serial port, sending binary frames or plain numbers."""

import errno
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from threading import Event

import numpy as np
import serial

from edge_node.capture.counters import is_channel_number, is_counter
from edge_node.capture.frames import FULL_SCALE, Framer, Run
from edge_node.capture.sample_clock import SampleClock
from edge_node.capture.source import BLOCK_S, STALL_S, Source
from edge_node.capture.text import TextReader
from edge_node.detection.events import Block, highest_number, sensor_blocks
from edge_node.detection.spectra import RATES_HZ
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair
from roadside.system.clock import boot_s

BAUD = 921_600
OPENING_S = 5.0  # an Arduino restarts when its port is opened
RATE_TRIAL_S = 3.0
COLUMN_TRIAL_S = 1.0  # no geophone or microphone rises steadily for this long
AHEAD_S = 2.0  # samples dated this far into the future cannot be corrected
BUFFER_BYTES = 4095  # what Linux holds for a reader; a read is due when it is three quarters full
LONGEST_PAUSE_S = 0.05
_REMEDIES = {
    errno.EACCES: "Add the user to the group dialout",
    errno.EAGAIN: "Stop the other program that reads it",
}

_Arrival = tuple[Run, float]


@dataclass
class SerialPort(Source):
    path: Path
    numbers: Mapping[Channel, int]
    baud: int = BAUD
    rate_hz: int = 0  # for text; 0 to measure it
    full_scale: float = FULL_SCALE
    pair: Pair | None = None

    def __post_init__(self) -> None:
        self.channels, self._gain = list(self.numbers), 1 / self.full_scale

    def blocks(self, stop: Event) -> Iterator[Block]:
        try:
            # Opening raises DTR, without which an RP2040 sends nothing.
            with serial.Serial(str(self.path), self.baud, timeout=0, exclusive=True) as port:
                yield from self._timed(self._with_rate(self._decoded(self._chunks(port, stop))))
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None)
            cause = f"cannot be read ({os.strerror(number) if number else error})"
            remedy = _REMEDIES.get(number or 0, "Plug it in; `passby devices` lists the ports")
            raise UserError(self.path, cause, remedy) from error

    def _chunks(self, port: serial.Serial, stop: Event) -> Iterator[tuple[bytes, float]]:
        """A block's worth of bytes, and when the last came. Reading byte by byte is too slow."""
        pause_s = 0.75 * BUFFER_BYTES / (self.baud / 10)
        while not stop.is_set():
            parts = []
            arrived_s = boot_s()
            due_s = arrived_s + BLOCK_S
            while True:
                parts.append(part := port.read(BUFFER_BYTES))
                now_s = boot_s()
                if part:
                    arrived_s = now_s
                if len(part) < BUFFER_BYTES:
                    if now_s >= due_s:
                        break
                    time.sleep(min(pause_s, LONGEST_PAUSE_S))
                elif now_s >= due_s + STALL_S:
                    break
            yield b"".join(parts), arrived_s

    def _decoded(self, chunks: Iterable[tuple[bytes, float]]) -> Iterator[_Arrival]:
        framer, text = Framer(), TextReader()
        decoders: list[Framer | TextReader] = [framer, text]
        deadline_s = boot_s() + OPENING_S
        unread = 0
        for chunk, arrived_s in chunks:
            unread += len(chunk)
            for decoder in decoders:
                if runs := decoder.feed(chunk):
                    decoders, unread, deadline_s = [decoder], 0, arrived_s + STALL_S
                    yield from ((run, arrived_s) for run in runs)
                    break
            else:
                if boot_s() > deadline_s:
                    raise self._no_samples_error(unread, framer.newer_version, text.example)

    def _no_samples_error(self, unread: int, version: int | None, line: str) -> UserError:
        if version is not None:
            return UserError(self.path, f"sends frames of version {version}", "Upgrade passby")
        if unread and line:
            cause = f"prints text such as {line[:60]!r}, but no steady series of samples"
            remedy = (
                f"Have its firmware print decimal numbers, {RATES_HZ[0]} or more times a second"
            )
            return UserError(self.path, cause, remedy)
        if unread:
            cause = f"sends neither frames nor numbers at {self.baud} baud"
            return UserError(self.path, cause, "Set `baud` to what its firmware uses")
        return UserError(self.path, "sends nothing", "Check its power, firmware and `baud`")

    def _with_rate(self, arrivals: Iterator[_Arrival]) -> Iterator[_Arrival]:
        """Give text its rate: the one in the site file, or else the one at which it comes."""
        held: list[_Arrival] = []
        rate_hz, least_s = self.rate_hz, COLUMN_TRIAL_S if self.rate_hz else RATE_TRIAL_S
        for run, arrived_s in arrivals:
            held.append((run, arrived_s))
            if run.rate_hz:
                break
            if (trial_s := arrived_s - held[0][1]) >= least_s:
                runs = [run.samples for run, _ in held]
                rate_hz = rate_hz or round(sum(map(len, runs[1:])) / trial_s)
                self._check_columns(np.concatenate(runs, dtype=float))
                break
        else:
            return  # stopped during the trial
        for run, arrived_s in chain(held, arrivals):
            yield (run if run.rate_hz else replace(run, rate_hz=rate_hz)), arrived_s

    def _check_columns(self, rows: Floats) -> None:
        if rows.shape[1] == 1:
            return
        if is_channel_number(rows[:, 0]):
            remedy = "Have its firmware print lines such as `A0:512`, or all channels on one line"
            raise UserError(self.path, "starts each line with a channel's number", remedy)
        signals = [number for number, column in enumerate(rows.T, 1) if not is_counter(column)]
        for number in self.numbers.values():
            if signals and number <= rows.shape[1] and number not in signals:
                cause = f"sends a counter or a time as channel {number}"
                raise UserError(self.path, cause, f"Set `channel = {signals[0]}`")

    def _timed(self, arrivals: Iterable[_Arrival]) -> Iterator[Block]:
        rate_hz = 0
        for run, arrived_s in arrivals:
            if not run.follows:
                self._check(run)
                if run.rate_hz != rate_hz:
                    rate_hz, clock = run.rate_hz, SampleClock(run.rate_hz)
                clock.restart()
            start_s = clock.stamp(len(run.samples), arrived_s)
            if start_s > arrived_s + AHEAD_S:
                cause = f"sends far more than {rate_hz} samples a second"
                raise UserError(self.path, cause, "Correct `rate_hz`, or its firmware")
            tracks = np.ascontiguousarray(run.samples.T, np.float32) * self._gain
            losses = run.follows, run.patched / rate_hz
            yield from sensor_blocks(
                tracks.__getitem__, self.numbers, self.pair, rate_hz, start_s, *losses
            )

    def _check(self, run: Run) -> None:
        if (highest := highest_number(self.numbers, self.pair)) > run.samples.shape[1]:
            cause = f"sends {run.samples.shape[1]} channel(s), so no channel {highest}"
            raise UserError(self.path, cause, "Choose a channel that it has, counting from 1")
        if not RATES_HZ[0] <= run.rate_hz <= RATES_HZ[1]:
            remedy = "Have its firmware sample at {} to {} Hz".format(*RATES_HZ)
            raise UserError(self.path, f"has a rate of {run.rate_hz} Hz", remedy)
