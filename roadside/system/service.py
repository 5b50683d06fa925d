"""What makes a process a daemon: one copy only, a log, a clean stop, and word to systemd."""

import fcntl
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roadside.errors import UserError
from roadside.system.memory import share_one_heap
from roadside.system.stopping import ORDERLY_STOP_S, stop_event

_FEED_S = 1.0


@contextmanager
def sole_copy(lock_file: Path, daemon: str) -> Iterator[None]:
    """The kernel holds the lock, so a killed daemon leaves none behind."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    # Opened for reading, so that a node still starts from a card that has turned read-only.
    with os.fdopen(os.open(lock_file, os.O_RDONLY | os.O_CREAT, 0o666), "rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cause = f"is already running in {lock_file.parent}"
            raise UserError(daemon, cause, "Stop that one first") from None
        yield


def become_service(stop_limit_s: float = ORDERLY_STOP_S) -> threading.Event:
    """Log to standard error, and return the event that a signal to stop sets."""
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    share_one_heap()
    return stop_event(stop_limit_s)


def notify(state: str) -> None:
    """Tell systemd a state such as `READY=1` (sd_notify(3)). Outside systemd, nothing is sent."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, suppress(OSError):
        systemd.sendto(state.encode(), socket.MSG_DONTWAIT, address)


class Watchdog:
    """systemd's watchdog. Feed it whenever work has advanced, however often that is."""

    def __init__(self) -> None:
        self._next_s = 0.0

    def feed(self) -> None:
        if (now_s := time.monotonic()) >= self._next_s:
            self._next_s = now_s + _FEED_S
            notify("WATCHDOG=1")
