import io

import numpy as np

from benchmarks.curves.examples import street_examples
from benchmarks.curves.training import train_networks
from roadside.storage.files import write_atomically
from roadside.system.cores import on_all_cores
from roadside.system.shipped import shipped

STREETS = 12_000

streets = on_all_cores(street_examples, range(STREETS), batch=100)
arrays = train_networks(*map(np.concatenate, zip(*streets, strict=True)))
np.savez(content := io.BytesIO(), allow_pickle=False, version=1, **arrays)
write_atomically(shipped("models") / "curves.npz", content.getvalue())
