"""Speed of a survey

`passby survey` as a whole process, the least of three runs, on a card of half-hour files: one
simulated channel of 16-bit WAV at 48 kHz with 500 vehicles an hour. Decoding, resampling and the
pass network run on all cores, and the rest on one. Memory is that of the largest process. A week is
not run.
"""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import soundfile
import soxr

from benchmarks.figures.replay import least_of
from roadside.system.cores import usable_cores
from testkit.harness import PASSBY, Figure, cost_of

FILE_MINUTES, RATE_HZ = 30, 48_000


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = "--nodes", 1, "--minutes", FILE_MINUTES, "--flow", 500, "--seed", 31
        cost_of(*PASSBY, "simulate", folder, *options)
        samples, rate_hz = soundfile.read(folder / "n1.wav", dtype="int16")
        soundfile.write(folder / "48.wav", soxr.resample(samples[:, 0], rate_hz, RATE_HZ), RATE_HZ)
        for hours in 2, 12:
            card = _card(folder / "48.wav", hours)
            cost = least_of(*PASSBY, "survey", card, "--json")
            measured = (
                f"{hours * 3600 / cost.cpu_s:,.0f} times real time for each core; "
                f"{cost.wall_s:.1f} s on {usable_cores()} cores; {cost.peak_mb:.0f} MB"
            )
            yield Figure(f"{hours} hours", "simulated", measured, "2,000 times, in flat memory")


def _card(recording: Path, hours: int) -> Path:
    """Links to one file, each dated by its name."""
    card = recording.with_name(f"card{hours}")
    card.mkdir()
    for minutes in range(0, 60 * hours, FILE_MINUTES):
        start = datetime(2027, 3, 1, tzinfo=UTC) + timedelta(minutes=minutes)
        (card / f"{start:%Y%m%d_%H%M%S}.WAV").hardlink_to(recording)
    return card
