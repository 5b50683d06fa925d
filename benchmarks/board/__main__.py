"""On an emulated ARM board

QEMU emulates one Cortex-A72, the processor of a Raspberry Pi 4, with 2 GB. It boots Debian 12 for
arm64 under systemd, with no network beyond its host. The test follows [the manual](../deploy.md),
from `make wheels` to counted vehicles, with hub and node on the one board. Simulated traffic
reaches the node through ALSA's loopback and a USB serial port. Two things differ from the manual:
apt reads a repository on the board's disk, and the host compiles the bytecode instead of pip.

A power cut kills QEMU. That loses all that Linux had not yet written, but does not damage the disk
as a cut can damage an SD card. These figures say nothing about speed, or about real sensors.
Earlier releases come from this repository's history. A node on a board of its own is not tested.
"""

import importlib
import json
import subprocess
import time
from dataclasses import astuple
from pathlib import Path

import click

from benchmarks.board import traffic
from benchmarks.board.machine import SHARE, WORK
from benchmarks.pages import section
from testkit.harness import ROOT, Figure

# Each is a module of `phases`. All but `upgrade` start from the disk that `install` leaves.
PHASES = "install", "services", "power", "clock", "upgrade", "replay"
PAGE = ROOT / "docs" / "figures" / "board.md"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(PHASES))
def main(names: tuple[str, ...]) -> None:
    """Run the named phases, or all, and write the figures. Each phase's log is in dist/board."""
    SHARE.mkdir(parents=True, exist_ok=True)
    if not (WORK / "base.img").exists():
        subprocess.run(["sh", Path(__file__).with_name("image.sh"), WORK], check=True)
    if not (traffic.ROAD / "geophone.npy").exists():
        traffic.simulate()
    for name in names or PHASES:
        click.echo(f"{time.strftime('%T')} {name}")
        for stale in WORK.glob(f"{name}.*"):
            stale.unlink()
        rows = []
        for figure in importlib.import_module(f"benchmarks.board.phases.{name}").measure():
            click.echo(f"{time.strftime('%T')}   {figure.what}: {figure.measured}")
            rows.append(astuple(figure))
        (WORK / f"{name}.json").write_text(json.dumps(rows))
    write_page()


def write_page() -> None:
    results = [WORK / f"{name}.json" for name in PHASES]
    if all(path.exists() for path in results):
        figures = [Figure(*row) for path in results for row in json.loads(path.read_text())]
        PAGE.write_text(f"# An emulated board\n\n{section('make board-test', __doc__, figures)}\n")


if __name__ == "__main__":
    main()
