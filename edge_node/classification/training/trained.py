"""What every recipe's training has in common."""

import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from edge_node.classification.model import Model
from edge_node.classification.training.svm import Svm
from roadside.errors import UserError
from roadside.site.sensors import Channel

# A channel is read if nearly as many examples have it as have the commonest one.
CHANNEL_SHARE = 0.9


@dataclass(frozen=True)
class Trained:
    content: bytes  # the ONNX file
    svm: Svm
    channels: tuple[Channel, ...]
    examples: int  # how many had those channels, and so were used

    def model(self) -> Model:
        """As a node would serve it, to be tried before it is kept."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "new.onnx")
            path.write_bytes(self.content)
            return Model(path)

    def summary(self) -> dict[str, object]:
        return {
            "examples": self.examples,
            "classes": self.svm.classes,
            "channels": self.channels,
            "setting": self.svm.setting._asdict(),
            "validation": asdict(self.svm.validation),
        }


def common_channels(given: Sequence[Collection[Channel]]) -> tuple[Channel, ...]:
    counts = Counter(channel for channels in given for channel in channels)
    if not counts:
        raise UserError("the training set", "is empty", "Give labelled examples of two classes")
    enough = CHANNEL_SHARE * max(counts.values())
    return tuple(sorted((name for name in counts if counts[name] >= enough), reverse=True))
