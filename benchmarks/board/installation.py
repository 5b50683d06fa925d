"""The steps of docs/deploy.md, for a site whose one board is both its hub and its node."""

import compileall
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from py_compile import PycInvalidationMode
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.board.machine import PATIENCE_S, SHARE, WORK, Board, wait_for
from benchmarks.board.traffic import MICROPHONE_HZ
from testkit.harness import PASSBY, ROOT

SITE = "/etc/passby/site.toml"
STORE = "/var/lib/passby/ramp-7.db"
NODE_FOLDER = "/var/lib/passby/nodes/n1@ramp-7"
HUB, NODE = "passby-hub", "passby-node@n1"
AS_PASSBY = "sudo -u passby passby"
_SENSORS = f"""\
microphone = {{ device = "Loopback hw:0,1", rate_hz = {MICROPHONE_HZ} }}
geophone = {{ serial = "/dev/serial/by-id/usb-QEMU_QEMU_USB_SERIAL_geophone-if00-port0" }}

[hub.web]
address = "0.0.0.0"
token_file = "secrets/web.token"
"""


@dataclass(frozen=True)
class Release:
    name: str
    checkout: Path

    @classmethod
    def from_git(cls, name: str, commit: str) -> "Release":
        checkout = WORK / "releases" / name
        checkout.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=checkout, input=archive, check=True)
        return cls(name, checkout)

    def make_wheels(self) -> None:
        # With this environment's pip, so that an old checkout needs none of its own.
        tools = f"BIN={Path(sys.executable).parent}"
        make = ["make", "--silent", "--old-file", ".venv/.passby", tools, "wheels"]
        subprocess.run(make, cwd=self.checkout, check=True)
        wheels = SHARE / self.name / "wheels"
        shutil.rmtree(wheels, ignore_errors=True)
        shutil.copytree(self.checkout / "dist" / "wheels", wheels)
        for wheel in wheels.iterdir():
            _compile(wheel)

    def provision(self, site: str, *init_options: str) -> None:
        """Makes the site if it is new."""
        folder = SHARE / site
        if not folder.exists():
            folder.mkdir()
            self._run(folder, "init", "site.toml", "--id", "ramp-7", "--nodes", "1", *init_options)
            text = (folder / "site.toml").read_text().partition("microphone = ")[0]
            text = text.replace("[hub]\n", "[hub]\nbackup_every_hours = 0.05\n")
            (folder / "site.toml").write_text(text + _SENSORS)
        self._run(folder, "provision", "site.toml")

    def install(self, board: Board, site: str) -> None:
        self._run_installers(board, site, "nodes/n1", "hub")

    def upgrade(self, board: Board, site: str) -> None:
        self._run_installers(board, site, "hub", "nodes/n1")

    def _run_installers(self, board: Board, site: str, first: str, second: str) -> None:
        board.run(f"cd /mnt/{site}/boards/{first} && sudo sh install.sh /mnt/{self.name}/wheels")
        libraries = "/opt/passby/current/lib/python3.11/site-packages"
        names = (_compiled(wheel).name for wheel in (SHARE / self.name / "wheels").iterdir())
        board.run(f"cd /mnt/compiled && cat {' '.join(names)} | tar -xim -C {libraries}")
        board.run(f"cd /mnt/{site}/boards/{second} && sudo sh install.sh")
        require_running(board)

    def _run(self, folder: Path, *arguments: str) -> None:
        environment = os.environ | {"PYTHONPATH": str(self.checkout)}
        subprocess.run([*PASSBY, *arguments], cwd=folder, env=environment, check=True)


CURRENT = Release("current", ROOT)


def _compiled(wheel: Path) -> Path:
    with wheel.open("rb") as file:
        return SHARE / "compiled" / f"{hashlib.file_digest(file, 'md5').hexdigest()[:12]}.tar"


def _compile(wheel: Path) -> None:
    """pip would take many minutes for these on the board. Bytecode is the same on any processor."""
    if _compiled(wheel).exists():
        return
    _compiled(wheel).parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        names = [n for n in archive.namelist() if n.endswith(".py") and "/tests/" not in n]
        archive.extractall(folder, names)
        mode = PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(folder, quiet=2, invalidation_mode=mode)
        with tarfile.open(_compiled(wheel), "w") as compiled:
            for path in Path(folder).rglob("*.pyc"):
                compiled.add(path, path.relative_to(folder))


def fetch(board: Board, path: str, site: str = "site") -> bytes:
    """From the hub's web server."""
    token = (SHARE / site / "secrets" / "web.token").read_text().strip()
    request = Request(f"http://127.0.0.1:{board.web_port}{path}")
    request.add_header("Authorization", f"Bearer {token}")
    with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_S) as answer:
        return answer.read()


def status(board: Board, site: str = "site") -> dict:
    return json.loads(fetch(board, "/api/status", site))


def require_running(board: Board) -> None:
    board.run(f"systemctl is-active {HUB} && systemctl is-active {NODE}")


def unit_value(board: Board, unit: str, name: str) -> str:
    return board.run(f"systemctl show --value -p {name} {unit}")


def vehicle_times_s(board: Board) -> list[float]:
    rows = board.query(STORE, "SELECT time_s FROM vehicles WHERE NOT withdrawn ORDER BY time_s")
    return [row["time_s"] for row in rows]


def wait_for_vehicles(board: Board, more: int) -> None:
    board.run(f"systemctl start {HUB} {NODE}")
    wanted = len(vehicle_times_s(board)) + more
    wait_for(lambda: len(vehicle_times_s(board)) >= wanted, f"{more} vehicles")
