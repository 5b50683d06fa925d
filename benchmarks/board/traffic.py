"""Simulated traffic for the board: sound through ALSA's loopback, and a geophone on USB serial."""

import csv
import re
import subprocess
from collections.abc import Iterable

import numpy as np
import soundfile
import soxr

from benchmarks.board.machine import SHARE, Board, wait_for
from testkit.harness import PASSBY
from testkit.rigs import encode

ROAD = SHARE / "road"
MICROPHONE_HZ, GEOPHONE_HZ = 20000, 1000
FRAME_SAMPLES = 250
# A vehicle is loudest a little after its front has passed, and they are at least 4 s apart.
MATCH_S = 2.0


def simulate() -> None:
    options = ["--nodes", "1", "--minutes", "20", "--flow", "800", "--headway-s", "4"]
    subprocess.run([*PASSBY, "simulate", ROAD, *options], check=True)
    samples, rate_hz = soundfile.read(ROAD / "n1.wav", dtype="int16")
    assert rate_hz == MICROPHONE_HZ
    samples[:, 0].tofile(ROAD / "microphone.raw")
    np.save(ROAD / "geophone.npy", soxr.resample(samples[:, 1:], rate_hz, GEOPHONE_HZ))


class Traffic:
    """It starts at once. `truth` has each vehicle's label by its true time.

    The board's clock is taken to be right, unless `boot_s` gives the true time of its boot.
    """

    def __init__(self, board: Board, boot_s: float | None = None) -> None:
        player = f"aplay -q -D plughw:Loopback,0 -B 8000000 -f S16_LE -r {MICROPHONE_HZ}"
        board.run("until [ -e /dev/snd/pcmC0D0p -a -e /dev/virtio-ports/gps ]; do sleep 1; done")
        board.run(f"nice -n -15 {player} /mnt/road/microphone.raw >/dev/console 2>&1 &")
        started_s = wait_for(lambda: self._started_s(board), "the sound to play")
        samples, every_s = np.load(ROAD / "geophone.npy"), FRAME_SAMPLES / GEOPHONE_HZ
        firsts = range(0, len(samples), FRAME_SAMPLES)
        frames = [encode(samples[at : at + FRAME_SAMPLES], GEOPHONE_HZ, at) for at in firsts]
        board.feed("geophone", frames, every_s, started_s + every_s)
        if boot_s is None:
            now_s, uptime_s, _ = map(float, board.run("date +%s.%N; cat /proc/uptime").split())
            boot_s = now_s - uptime_s
        self.start_s = boot_s + started_s
        with (ROAD / "truth.csv").open() as file:
            rows = list(csv.DictReader(file))
        self.truth = {self.start_s + float(row["offset_s"]): row["label"] for row in rows}

    @staticmethod
    def _started_s(board: Board) -> float | None:
        status = board.run("cat /proc/asound/Loopback/pcm0p/sub0/status /proc/uptime")
        if "RUNNING" not in status:
            return None
        played = int(re.findall(r"hw_ptr\s*: (\d+)", status)[0])
        return float(status.split()[-2]) - played / MICROPHONE_HZ

    def errors_s(self, times_s: Iterable[float]) -> list[float]:
        """How far each time is from the nearest true vehicle."""
        return [min(abs(time_s - true_s) for true_s in self.truth) for time_s in times_s]
