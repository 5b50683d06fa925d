"""What a pair costs

The sound is a simulated two-way street at 20 kHz, with a pair and a geophone. The baseline is the
same file with one microphone and the geophone. Replay is a whole process on one hour and one core,
and the best of three runs. Each live node plays its input for two minutes, beside Mosquitto. Delay
runs from a vote's time to its arrival at a subscriber.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figures.replay import ONE_CORE, least_in_turn
from passby.simulator import SimulatedNode, SimulatedPair, Simulation, Traffic
from passby.simulator.writing import write_simulation
from testkit.brokers import wait_until
from testkit.harness import PASSBY, Figure
from testkit.live_node import RATE_HZ, LiveNode, live_node
from testkit.rigs import Digitiser, frames_of

LIVE_S = 120
PAIR = ", pair_m = 0.3, lanes_m = [6.0, 9.5]"


def measure() -> Iterator[Figure]:
    street = Simulation(
        3600, 17, Traffic(225, 225), (SimulatedNode("n1", 0.0),), pair=SimulatedPair(0.3)
    )
    with tempfile.TemporaryDirectory() as folder:
        recording = write_simulation(street, Path(folder)).with_name("n1.wav")
        replay = (*ONE_CORE, *PASSBY, "replay", recording, "--geophone-channel", 3, "--json")
        paired, alone = least_in_turn((*replay, "--pair", 0.3, "--lanes", 6, 9.5), replay, runs=3)
        yield Figure(
            "CPU to replay an hour",
            "simulated",
            f"{paired.cpu_s:.2f} s, {paired.cpu_s / alone.cpu_s:.1f} times the baseline",
            "twice the baseline",
            f"{alone.cpu_s:.2f} s",
        )
        yield from _live(Path(folder), recording)


def _live(folder: Path, recording: Path) -> Iterator[Figure]:
    sound, _ = soundfile.read(recording, LIVE_S * RATE_HZ, dtype="int16")
    frames = list(frames_of(sound, RATE_HZ))
    nodes: dict[tuple[str, str], LiveNode] = {}
    with ExitStack() as stack:
        for kind, pair in ((kind, pair) for kind in ("file", "serial") for pair in (PAIR, "")):
            (own := folder / str(len(nodes))).mkdir()
            digitiser = stack.enter_context(Digitiser(own / "tty"))
            source = (
                f'file = "{recording}"'
                if kind == "file"
                else f'serial = "{digitiser.path}", baud = 2000000'
            )
            sensors = f"microphone = {{ {source}{pair} }}\ngeophone = {{ {source}, channel = 3 }}"
            node = nodes[kind, pair] = stack.enter_context(live_node(own, sensors))
            wait_until(node.states)
            digitiser.send(frames if kind == "serial" else [])
        time.sleep(10)
        before_s = {key: node.cpu_s() for key, node in nodes.items()}
        time.sleep(steady_s := LIVE_S - 25)
        cpu = {key: (node.cpu_s() - before_s[key]) / steady_s for key, node in nodes.items()}
        memory_mb = {key: sum(node.memory_mb()) for key, node in nodes.items()}
    for kind in ("file", "serial"):
        yield Figure(
            f"Live CPU, {kind}",
            "simulated",
            f"{cpu[kind, PAIR]:.2%} of a core",
            "2%",
            f"{cpu[kind, '']:.2%}",
        )
        yield Figure(
            f"Resident memory, {kind}",
            "simulated",
            f"{memory_mb[kind, PAIR]:.1f} MB",
            "5 MB more",
            f"{memory_mb[kind, '']:.1f} MB",
        )
    yield Figure(
        "Delay of a vote",
        "simulated",
        _delay(nodes["serial", PAIR]),
        "",
        _delay(nodes["serial", ""]),
    )


def _delay(node: LiveNode) -> str:
    delays_s = [came_s - vote.time.timestamp() for vote, came_s in node.votes.values()]
    return (
        f"median {np.median(delays_s):.1f} s, longest {max(delays_s):.1f} s ({len(delays_s)} votes)"
    )
