"""The systemd units

`systemd-analyze verify` and `systemd-analyze security --offline=true` read the shipped units. Lower
exposure is better. The baseline is a unit that only names its program and user.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from roadside.shipped import shipped

UNITS = ("passby-hub.service", "passby-node@.service")
PLAIN_UNIT = "[Service]\nExecStart=/bin/true\nUser=passby\n"


def measure() -> Iterator[Figure]:
    for name in UNITS:
        measured = f"{verify(name) or 'clean'}; exposure {exposure(name)}"
        yield Figure(name, "real", measured, "clean; 2.5", str(exposure(name, PLAIN_UNIT)))


def verify(name: str) -> str:
    """What systemd objects to."""
    return _analyse(name, "verify").stderr


def exposure(name: str, text: str | None = None) -> float:
    report = _analyse(name, "security", "--offline=true", text=text).stdout
    return float(re.findall(r"Overall exposure level for .*: (\d+\.\d)", report)[0])


def _analyse(name: str, *verb: str, text: str | None = None) -> subprocess.CompletedProcess[str]:
    text = text or (shipped("deploy") / "systemd" / name).read_text()
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, name.replace("@", "@n1"))
        unit.write_text(text.replace("/opt/passby/current/bin/passby", "/bin/true"))
        command = ["systemd-analyze", *verb, str(unit)]
        return subprocess.run(command, capture_output=True, text=True, check=True)
