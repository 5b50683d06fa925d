"""What training costs a running node

A `passby node` with an empty disk plays a simulated recording. It fetches the band energies of
simulated clips over Mosquitto, as a new board would, and trains. Training runs in its own process,
whose memory is sampled every 0.1 s, and whose CPU time includes its start.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import soundfile

from edge_node.classification.features.bands import band_energies
from edge_node.teaching.packing import pack
from passby.simulator import Simulation
from passby.simulator.clips import simulated_clip
from passby.simulator.fleet import FLEET
from roadside.messages.teaching import MAX_LABELS, Lesson, PassesToHub, PassesToNode, Progress
from roadside.mqtt.link import Link
from roadside.site import load_site
from testkit.harness import Figure
from testkit.live_node import RATE_HZ, both_sensors, live_node, resident_mb, sound_of

_SIZES = (250, MAX_LABELS)
_SAMPLE_S = 0.1


def measure() -> Iterator[Figure]:
    labels = [*FLEET] * (MAX_LABELS // len(FLEET))
    energies = {
        f"0123456789abcdef-{at}": pack(band_energies(simulated_clip(label, at)))
        for at, label in enumerate(labels)
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        soundfile.write(folder / "n1.wav", sound_of(Simulation(300, 1)), RATE_HZ)
        for size in _SIZES:
            passes: dict[str, dict[str, int]] = {label: {} for label in FLEET}
            for at, vote in enumerate(list(energies)[:size]):
                passes[labels[at]][vote] = 1_800_000_000 + 7 * at
            (folder / str(size)).mkdir()
            lesson = Lesson(node="n1", id="0" * 12, passes=passes)
            yield from _teach(folder / str(size), lesson, energies)


def _teach(folder: Path, lesson: Lesson, energies: dict[str, bytes]) -> Iterator[Figure]:
    with live_node(folder, both_sensors("file", folder.parent / "n1.wav")) as node:
        site, reports = load_site(folder / "site.toml"), list[Progress]()
        with Link(site.broker, site.id, "teacher") as link:

            def answer(asked: PassesToHub) -> None:
                sent = {vote: energies[vote] for vote in asked.wanted}
                link.publish(PassesToNode(node="n1", energies=dict(sent)))

            link.subscribe(PassesToHub, answer)
            link.subscribe(Progress, reports.append)
            while not (reports and node.votes):
                time.sleep(_SAMPLE_S)
            before_mb, trainer_mb = node.memory_mb()[0], 0.0
            link.publish(lesson)
            while not (outcome := reports[-1].outcome):
                with suppress(OSError, ValueError):  # the trainer has just ended
                    trainer_mb = max([trainer_mb, *map(resident_mb, node.pids()[1:])])
                time.sleep(_SAMPLE_S)
        assert outcome.verdict == "taken", outcome
        of_children = Path(f"/proc/{node.process.pid}/stat").read_text().split()[15:17]
        cpu_s = sum(map(int, of_children)) / os.sysconf("SC_CLK_TCK")
        size = outcome.trained_on + outcome.tested_on
        yield Figure(
            f"Trainer, {size} labels", "simulated", f"{cpu_s:.1f} s CPU, {trainer_mb:.0f} MB"
        )
        memory = f"{before_mb:.1f}, {node.memory_mb()[0]:.1f} MB"
        yield Figure(f"Node before and after, {size} labels", "simulated", memory, "90 MB resident")
