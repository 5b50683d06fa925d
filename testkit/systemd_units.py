"""What `systemd-analyze` says of the shipped units."""

import re
import subprocess
import tempfile
from pathlib import Path

from roadside.system.shipped import shipped

UNITS = (
    "passby-hub.service",
    "passby-node@.service",
    "passby-collect.service",
    "passby-centre.service",
)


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
