"""Live capture

`passby node` runs beside Mosquitto with a microphone and a geophone, for two simulated minutes at
20 kHz in real time. The sound comes from a file, from PortAudio (a PulseAudio null sink), or from
pyserial (a pty). The serial data is sent once clean, and once with one byte in 10,000 changed,
dropped or doubled. Passes are compared with `passby replay` of the file; for serial ports, by their
absolute time. Delay runs from a vote's time to its arrival at a subscriber.

CPU and memory include the PortAudio process. Resident memory counts shared libraries in each
process, and varies by about 4 MB between runs. Proportional memory divides them, here among four
nodes. Anonymous memory is the part that the kernel cannot drop and read again.

Whether a pass at the detector's threshold is found depends on where the FFT frames start, which a
device does not repeat. So the baseline is the file itself, from twelve starts within one frame.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from passby.simulator import SimulatedNode, Simulation, Traffic
from roadside.messages.vote import ENVELOPE_STEP_S
from roadside.site.sensors import Channel
from testkit.brokers import wait_until
from testkit.harness import PASSBY, Figure, cost_of
from testkit.live_node import RATE_HZ, LiveNode, both_sensors, live_node, sound_of
from testkit.rigs import Digitiser, SoundCard, corrupted, frames_of
from testkit.scoring import score

DURATION_S = 120
TOLERANCE_S = 0.25
CHANNELS: tuple[Channel, ...] = ("microphone", "geophone")


def measure() -> Iterator[Figure]:
    traffic = Traffic(700, headway_s=3.0)
    sound = sound_of(Simulation(DURATION_S, 11, traffic, (SimulatedNode("n1", 0.0),)))
    random = np.random.default_rng(11)
    frames = list(frames_of(sound, RATE_HZ))
    damaged = [(at_s, corrupted(frame, 1e-4, random)) for at_s, frame in frames]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        soundfile.write(recording := folder / "street.wav", sound, RATE_HZ)
        replay = cost_of(*PASSBY, "replay", recording, "--geophone-channel", 2, "--json")
        replayed = [json.loads(line) for line in replay.output.splitlines()]
        starts_s = list(_times_to_listen_s(folder, recording, frames))
        card = stack.enter_context(SoundCard(folder))
        nodes: dict[str, LiveNode] = {}
        began_s: dict[str, float] = {}

        def start(name: str, kind: str, source: object) -> None:
            (folder / name).mkdir()
            node = live_node(folder / name, both_sensors(kind, source), card.environment)
            nodes[name] = stack.enter_context(node)
            wait_until(lambda: nodes[name].statuses)

        start("PortAudio", "device", "pulse")
        for name, pieces in ("serial", frames), ("corrupted serial", damaged):
            digitiser = stack.enter_context(Digitiser(folder / f"{name}.tty"))
            start(name, "serial", digitiser.path)
            began_s[name] = digitiser.send(pieces)
        card.play(recording)
        start("file", "file", recording)

        time.sleep(10)
        before_s = {name: node.cpu_s() for name, node in nodes.items()}
        time.sleep(steady_s := DURATION_S - 20)
        cpu = {name: (node.cpu_s() - before_s[name]) / steady_s for name, node in nodes.items()}
        memory = {name: _memory(node) for name, node in nodes.items()}
        status = nodes["corrupted serial"].statuses[-1]
        bridged = status.sensors["microphone"].patched_s / (status.uptime_s or 1)
        time.sleep(15)

    for name, node in nodes.items():
        agreement = _agreement(node, replayed, began_s.get(name))
        baseline = _passes_by_start(sound) if name == "PortAudio" else ""
        yield Figure(f"Passes, {name}", "simulated", agreement, "the same", baseline)
    yield Figure("Samples bridged, corrupted serial", "simulated", f"{bridged:.1%}")
    votes = [pair for node in nodes.values() for pair in node.votes.values()]
    delays_s = [came_s - vote.time.timestamp() for vote, came_s in votes]
    delay = f"{np.percentile(delays_s, 99):.2f} s ({len(votes)} votes)"
    yield Figure("Delay of a vote, 99th percentile", "simulated", delay, "3 s")
    for name in ("file", "serial", "PortAudio"):
        yield Figure(f"CPU, {name}", "simulated", f"{cpu[name]:.2%} of a core", "1%")
        yield Figure(f"Memory, {name}", "simulated", memory[name], "90 MB resident")
    yield Figure("From start to listening, slowest", "simulated", f"{max(starts_s):.2f} s", "1 s")


def _memory(node: LiveNode) -> str:
    resident = " + ".join(f"{size:.1f}" for size in node.memory_mb())
    proportional, anonymous = (sum(node.memory_mb(kind)) for kind in ("Pss", "Anonymous"))
    return f"{resident} MB resident; {proportional:.0f} proportional, {anonymous:.0f} anonymous"


def _passes_by_start(sound: NDArray[np.int16]) -> str:
    counts = []
    for first in np.linspace(0, ENVELOPE_STEP_S * RATE_HZ, 12, endpoint=False, dtype=int):
        samples = (sound[first:] / 32768).astype(np.float32)
        blocks = (
            Block(channel, samples[at : at + RATE_HZ, column], RATE_HZ, at / RATE_HZ)
            for at in range(0, len(samples), RATE_HZ)
            for column, channel in enumerate(CHANNELS)
        )
        counts.append(len(list(passes_in(blocks, CHANNELS, load_gate()))))
    return f"{min(counts)} to {max(counts)} passes"


def _times_to_listen_s(
    folder: Path, recording: Path, frames: list[tuple[float, bytes]]
) -> Iterator[float]:
    """From starting the process to the first sample that it hears, of inputs already playing."""
    with SoundCard(folder) as card, Digitiser(folder / "tty") as digitiser:
        card.play(recording)
        digitiser.send(frames)
        for kind, source in ("device", "pulse"), ("serial", digitiser.path), ("file", recording):
            with live_node(folder, both_sensors(kind, source), card.environment) as node:
                since = wait_until(lambda: node.statuses and node.statuses[-1].listening_since)
                yield since.timestamp() - node.started_epoch_s


def _agreement(node: LiveNode, replayed: list[dict[str, object]], began_s: float | None) -> str:
    """Where the moment at which playing began is not known, the best fit stands for it."""
    votes = [vote for vote, _ in node.votes.values()]
    live_s = np.array([vote.time.timestamp() for vote in votes])
    offsets_s = np.array([row["offset_s"] for row in replayed], float)
    apart_s = np.sort(np.subtract.outer(live_s, offsets_s).ravel())
    support = apart_s.searchsorted(apart_s + TOLERANCE_S) - np.arange(len(apart_s))
    shift_s = began_s or statistics.median(apart_s[support.argmax() :][: support.max()])
    found = [
        {"offset_s": at_s - shift_s, "label": vote.label}
        for at_s, vote in zip(live_s, votes, strict=True)
    ]
    match = score(replayed, found, TOLERANCE_S)
    worst_s = max(abs(offsets_s[true] + shift_s - live_s[seen]) for true, seen in match.pairs)
    return (
        f"{len(match.pairs)} of {len(replayed)}, {len(votes) - len(match.pairs)} extra, "
        f"{match.class_accuracy:.0%} same class, within {worst_s * 1000:.0f} ms"
    )
