"""Trains both networks from nothing, in about twelve minutes of one core."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from benchmarks.pass_network.networks import train_gate_network, train_pass_network
from benchmarks.pass_network.scenes import make_scene
from benchmarks.pass_network.sounds import Library
from edge_node.classification.gate_model import GATE_FILE, PASS_FILE, load_pass_network

# Three minutes each for the pass network. The gate's are longer, so that it learns to use a site.
PASS_SCENES, PASS_FRAMES, EPOCHS = 5000, 2000, 10
GATE_SCENES, GATE_FRAMES = 2400, 5000


def build(folder: Path, held_out: Collection[str] = ()) -> None:
    """`held_out` names the recordists and recordings that are not to be heard."""
    random = np.random.default_rng(0)
    library = Library(held_out, random)
    scenes = (make_scene(library, PASS_FRAMES, random) for _ in range(PASS_SCENES))
    train_pass_network(scenes, EPOCHS, random, folder / PASS_FILE)
    random = np.random.default_rng(1)
    scenes = (make_scene(library, GATE_FRAMES, random) for _ in range(GATE_SCENES))
    train_gate_network(scenes, load_pass_network(folder), random, folder / GATE_FILE)
