"""A node's day

The node hears 24 hours of two channels at 20 kHz as fast as it can, in blocks of 2 s. The sound is
ten simulated minutes at 500 vehicles an hour, repeated. No hub answers, so every vote stays in the
outbox. Resident memory is read after each hour of sound; it includes up to 10 MB of queued blocks.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

from testkit.harness import Figure, cost_of

LOOP_S = 600
HOURS = 24


def measure() -> Iterator[Figure]:
    import soundfile

    from passby.simulator import SimulatedNode, Simulation, Traffic
    from testkit.brokers import Mosquitto
    from testkit.live_node import RATE_HZ, both_sensors, sound_of, write_site

    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        sound = sound_of(Simulation(LOOP_S, 12, Traffic(500), (SimulatedNode("n1", 0.0),)))
        soundfile.write(Path(folder, "loop.wav"), sound, RATE_HZ)
        site = write_site(Path(folder), broker, both_sensors("file", "loop.wav"))
        sizes_mb = list(map(float, cost_of(sys.executable, "-m", __name__, site).output.split()))
    first, half, last = sizes_mb[0], sizes_mb[HOURS // 2 - 1], sizes_mb[-1]
    measured = f"{first:.1f}, {half:.1f}, {last:.1f} MB"
    yield Figure("Memory after 1, 12 and 24 hours", "simulated", measured, "flat")


def _live_a_day(site_file: Path) -> None:
    """In a process of its own, which imports no more than a node does."""
    from edge_node.capture.playback import Playback
    from edge_node.daemon import run_node
    from edge_node.detection.events import Block
    from edge_node.recordings.reading import recorded_blocks
    from roadside.site import load_site
    from roadside.system.clock import boot_s

    site, stop = load_site(site_file), Event()
    sensors = site.nodes[0].sensors

    def day() -> Iterator[Block]:
        for start_s in range(0, HOURS * 3600, LOOP_S):
            for block in recorded_blocks(sensors, 2.0):
                if len(block.samples):
                    yield replace(block, start_s=start_s + block.start_s)
            if (start_s + LOOP_S) % 3600 == 0:
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                print(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        stop.set()

    run_node(site, "n1", stop, [Playback(list(sensors), day(), boot_s() - HOURS * 3600)])


if __name__ == "__main__":
    _live_a_day(Path(sys.argv[1]))
