"""The starter model, on vehicles that it was not trained on

Each clip is classified as if the detector had found it. The real clips are from IDMT-Traffic's test
split. The model was trained on no IDMT-Traffic clip, but its design was checked on the training
split. The simulated clips are new seeds of the simulator that made part of its training data.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from edge_node.classification.model import Model
from passby.offline.clips import list_clips, read_clips
from passby.offline.feedback import QUIET
from passby.simulator.clips import simulated_clip
from passby.simulator.fleet import FLEET
from testkit.harness import DATA, Figure


def measure() -> Iterator[Figure]:
    model = Model.starter()
    said: dict[str, Counter[str]] = defaultdict(Counter)
    for clip, excerpt in read_clips(list_clips([DATA / "idmt" / "test.csv"]), dict, QUIET):
        said[clip.label][model.classify(excerpt).label] += 1
    for label in ("car", "motorcycle", "truck"):
        yield Figure(f"IDMT-Traffic: {label}", "real", _shares(said[label]))
    for label in FLEET:
        counts = Counter(model.classify(simulated_clip(label, seed)).label for seed in range(200))
        yield Figure(f"Simulated: {label}", "simulated", _shares(counts))


def _shares(counts: Counter[str]) -> str:
    shares = (f"{label} {count / counts.total():.1%}" for label, count in counts.most_common())
    return f"of {counts.total()}: {', '.join(shares)}"
