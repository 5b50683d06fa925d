"""The same recording, replayed on the board and on this machine."""

import json
import platform
import subprocess
from collections.abc import Iterator

import soundfile

from benchmarks.board.installation import HUB, NODE
from benchmarks.board.machine import Board, new_disk
from benchmarks.board.traffic import MICROPHONE_HZ, ROAD
from testkit.harness import PASSBY, Figure

ARGUMENTS = "replay part.wav --geophone-channel 2 --json"
LENGTH_S = 300  # long enough for an untaught node to begin giving labels


def measure() -> Iterator[Figure]:
    without_services = f"systemd.mask={HUB}.service systemd.mask={NODE}.service"
    with Board(new_disk("replay", "install"), without_services) as board:
        yield _compare(board)


def _compare(board: Board) -> Figure:
    samples, _ = soundfile.read(ROAD / "n1.wav", LENGTH_S * MICROPHONE_HZ, dtype="int16")
    soundfile.write(ROAD / "part.wav", samples, MICROPHONE_HZ)
    here = subprocess.check_output([*PASSBY, *ARGUMENTS.split()], cwd=ROAD, text=True)
    there = board.run(f"cd /mnt/road && passby {ARGUMENTS} 2>/dev/null | cat")
    votes = [[json.loads(line) for line in output.splitlines()] for output in (here, there)]
    pairs = list(zip(*votes, strict=True))
    same = sum((a["time"], a["label"]) == (b["time"], b["label"]) for a, b in pairs)
    identical = sum(a == b for a, b in pairs)
    measured = f"{same} of {len(pairs)} have the same time and label; {identical} are identical"
    assert 0 < same == len(pairs), measured
    return Figure(f"Votes of a replay, against {platform.machine()}", "emulated", measured, "all")
