"""A `passby node` process beside its own Mosquitto, and what it publishes and costs."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from passby.simulator import Simulation
from roadside.messages.node_status import NodeStatus
from roadside.messages.vote import Vote
from testkit.brokers import Mosquitto
from testkit.harness import PASSBY

RATE_HZ = 20_000


def write_site(folder: Path, broker: Mosquitto, sensors: str) -> Path:
    path = folder / "site.toml"
    path.write_text(f'id = "rig"\n[broker]\n{broker.toml}[[nodes]]\nid = "n1"\n{sensors}\n')
    return path


def both_sensors(kind: str, name: object) -> str:
    source = f'{kind} = "{name}"'
    return f"microphone = {{ {source} }}\ngeophone = {{ {source}, channel = 2 }}"


def sound_of(simulation: Simulation) -> NDArray[np.int16]:
    """Node n1's samples at `RATE_HZ`, a column for each channel."""
    blocks = simulation.blocks("n1", simulation.duration_s)
    columns = [soxr.resample(track, b.rate_hz, RATE_HZ) for b in blocks for track in b.tracks]
    return np.rint(np.column_stack(columns) * 32767).astype(np.int16)


@dataclass
class LiveNode:
    process: subprocess.Popen[bytes]
    started_epoch_s: float
    statuses: list[NodeStatus]
    votes: dict[str, tuple[Vote, float]] = field(default_factory=dict)  # with when each first came

    def states(self) -> list[str]:
        return [sensor.state for one in self.statuses[-1:] for sensor in one.sensors.values()]

    def pids(self) -> list[int]:
        """The node and its capture processes."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [self.process.pid, *(int(pid) for path in lists for pid in path.read_text().split())]

    def cpu_s(self) -> float:
        stats = [Path(f"/proc/{pid}/stat").read_text().split() for pid in self.pids()]
        return sum(int(stat[13]) + int(stat[14]) for stat in stats) / os.sysconf("SC_CLK_TCK")

    def memory_mb(self, kind: str = "Rss") -> list[float]:
        return [resident_mb(pid, kind) for pid in self.pids()]


def resident_mb(pid: int, kind: str = "Rss") -> float:
    """`kind` names a line of smaps_rollup in proc(5)."""
    words = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(words[words.index(f"{kind}:") + 1]) * 1024 / 1e6


@contextmanager
def live_node(
    folder: Path, sensors: str, environment: Mapping[str, str] | None = None
) -> Iterator[LiveNode]:
    with Mosquitto() as broker, broker.link("rig") as link:
        statuses: list[NodeStatus] = []
        votes: dict[str, tuple[Vote, float]] = {}
        link.subscribe(NodeStatus, statuses.append)
        link.subscribe(Vote, lambda vote: votes.setdefault(vote.id, (vote, time.time())))
        command = [*PASSBY, "node", str(write_site(folder, broker, sensors)), "n1"]
        started_epoch_s = time.time()
        with subprocess.Popen(command, env={**os.environ, **(environment or {})}) as process:
            try:
                yield LiveNode(process, started_epoch_s, statuses, votes)
            finally:
                process.terminate()
