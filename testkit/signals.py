"""Stopping a program with a burst of signals, as an impatient user or a supervisor does."""

import os
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roadside.system.stopping import SIGNALS

_GIVE_UP_S = 60.0


@dataclass(frozen=True)
class Ending:
    status: int
    stderr: str
    took_s: float  # from the first signal
    processes_left: list[int]


def signalled(
    command: Sequence[object], folder: Path, wait: Callable[[int], object], chance: random.Random
) -> Ending:
    """Run in `folder`, call `wait(pid)`, then signal the program or its group until it ends."""
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)},
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        ) as process,
    ):
        try:
            while process.poll() is None and not _catches_sigterm(process.pid):
                time.sleep(0.002)  # Python itself is starting
            wait(process.pid)
            send, repeats = chance.choice([os.kill, os.killpg]), chance.choice([1, 2, 10_000])
            first_s = time.monotonic()
            while process.poll() is None and time.monotonic() < first_s + _GIVE_UP_S:
                if (repeats := repeats - 1) >= 0:
                    send(process.pid, chance.choice(SIGNALS))
                time.sleep(chance.choice([0, 0.001, 0.02]))
            took_s, left = time.monotonic() - first_s, processes_of(process.pid)
        finally:
            for pid in processes_of(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        errors.seek(0)
        return Ending(process.wait(), errors.read(), took_s, left)


def processes_of(session: int) -> list[int]:
    """Those of a session that still run."""
    found = []
    for pid in filter(str.isdigit, (path.name for path in Path("/proc").iterdir())):
        with suppress(OSError):
            state, _, _, its, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            if int(its) == session and state != "Z":
                found.append(int(pid))
    return found


def _catches_sigterm(pid: int) -> bool:
    mask = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return bool(int(mask, 16) >> (signal.SIGTERM - 1) & 1)
