"""What a daemon tells systemd (sd_notify(3)). Outside systemd, nothing is sent."""

import os
import socket
import time
from contextlib import suppress

_FEED_S = 1.0


def notify(state: str) -> None:
    """Send a state such as `READY=1`, `STOPPING=1` or `STATUS=text`."""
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
