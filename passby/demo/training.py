"""Writes the demo's model to the path given, since the starter knows only light and heavy."""

import sys
from pathlib import Path

from edge_node.classification.features.bands import band_energies
from edge_node.classification.training.vehicles import Example, train_on_energies
from passby.simulator.clips import simulated_clip
from passby.simulator.fleet import FLEET

_CLIPS_PER_CLASS = 60  # about two seconds of work, while the first vehicle approaches
_FIRST_SEED = 10**9  # far from the seeds of the demo's traffic

if __name__ == "__main__":
    examples = [
        Example(band_energies(simulated_clip(label, seed)), label, str(seed))
        for seed, label in enumerate([*FLEET] * _CLIPS_PER_CLASS, start=_FIRST_SEED)
    ]
    Path(sys.argv[1]).write_bytes(train_on_energies(examples).content)
