"""What every benchmark shares: the figure, the real data, and the cost of a process."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("PASSBY_DATA", ROOT.parent / "shared" / "data")).absolute()
PASSBY = (sys.executable, "-m", "passby")


@dataclass(frozen=True)
class Figure:
    what: str
    data: Literal["real", "assembled", "simulated", "emulated"]
    measured: str
    target: str = ""
    baseline: str = ""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} s, {self.peak_mb:.0f} MB"


def cost_of(*command: object, status: int = 0) -> Cost:
    """Run a whole process. GNU time starts it, or it would inherit this process's peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["/usr/bin/time", "-qo", usage.name, "-f", "%U %S %M", *map(str, command)]
        started = time.perf_counter()
        ended = subprocess.run(timed, stdout=subprocess.PIPE, text=True)
        wall_s = time.perf_counter() - started
        user_s, system_s, peak_kib = map(float, usage.read().split())
    if ended.returncode != status:
        raise subprocess.CalledProcessError(ended.returncode, timed, ended.stdout)
    return Cost(wall_s, user_s + system_s, peak_kib * 1024 / 1e6, ended.stdout)
