"""Real inputs with no hardware: a PulseAudio null sink for PortAudio, and a pty for pyserial."""

import os
import pty
import subprocess
import threading
import time
import tty
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edge_node.capture.frames import CRC, HEAD, SYNC, VERSION

FRAME_SAMPLES = 64


class SoundCard:
    """With `environment` set, what is played here is recorded from the device `pulse`."""

    def __init__(self, folder: Path) -> None:
        self._socket = folder / "pulse.socket"
        self.environment = {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "PULSE_SERVER": f"unix:{self._socket}",
        }
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()

    def plug(self) -> None:
        self._start(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("-L", "module-null-sink sink_name=road rate=48000 norewinds=1"),
            *("-L", f"module-native-protocol-unix socket={self._socket}"),
        )
        while not self._socket.exists():
            assert self._processes[0].poll() is None, "PulseAudio did not start"
            time.sleep(0.02)

    def unplug(self) -> None:
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()
        self._socket.unlink(missing_ok=True)

    def play(self, recording: Path) -> None:
        self._start("paplay", "-d", "road", str(recording))

    def _start(self, *command: str) -> None:
        environment = os.environ | self.environment
        self._processes.append(
            subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        )


def encode(samples: np.ndarray, rate_hz: int, counter: int) -> bytes:
    """One frame, as a digitiser sends it."""
    length, channels = samples.shape
    head = HEAD.pack(SYNC, VERSION, channels, length, rate_hz, counter % 2**32)
    body = head + samples.astype("<i2").tobytes()
    return body + CRC.pack(zlib.crc32(body))


def frames_of(samples: NDArray[np.int16], rate_hz: int) -> Iterator[tuple[float, bytes]]:
    """Each frame, with the time at which its last sample is taken."""
    for first in range(0, len(samples), FRAME_SAMPLES):
        part = samples[first : first + FRAME_SAMPLES]
        yield (first + len(part)) / rate_hz, encode(part, rate_hz, first)


def corrupted(data: bytes, share: float, random: np.random.Generator) -> bytes:
    """With that share of its bytes changed, dropped or doubled."""
    damaged = bytearray(data)
    for at in sorted(random.integers(len(data), size=random.binomial(len(data), share)))[::-1]:
        byte = data[at]
        ways: tuple[list[int], ...] = ([byte ^ int(random.integers(1, 256))], [], [byte, byte])
        damaged[at : at + 1] = bytes(ways[random.integers(3)])
    return bytes(damaged)


class Digitiser:
    """A serial port at `path`. It drops what its reader takes half a second to make room for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._senders: list[threading.Thread] = []
        self._unplugged = threading.Event()

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()

    def plug(self) -> None:
        self._master, self._slave = pty.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path.symlink_to(os.ttyname(self._slave))
        self._unplugged.clear()

    def unplug(self) -> None:
        if not self._unplugged.is_set():
            self._unplugged.set()
            while self._senders:
                self._senders.pop().join()
            self.path.unlink()
            os.close(self._master)
            os.close(self._slave)

    def send(self, pieces: Iterable[tuple[float, bytes]]) -> float:
        """Send each piece at its time from now, in the background. Returns the date of now."""
        sender = threading.Thread(target=self._send, args=(pieces, time.monotonic()))
        self._senders.append(sender)
        epoch_s = time.time()
        sender.start()
        return epoch_s

    def _send(self, pieces: Iterable[tuple[float, bytes]], start_s: float) -> None:
        for at_s, data in pieces:
            if self._unplugged.wait(max(0, start_s + at_s - time.monotonic())):
                return
            # A sender held up by a busy machine is no fault of the reader's: let it make room.
            give_up_s = time.monotonic() + 0.5
            while data and time.monotonic() < give_up_s:
                with suppress(BlockingIOError):
                    data = data[os.write(self._master, data) :]
                if data and self._unplugged.wait(0.002):
                    return
