"""From a pass to a vote."""

import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Any

from edge_node.classification.model import Model
from edge_node.detection.events import Pass
from roadside.labels import BACKGROUND
from roadside.messages.message import utc
from roadside.messages.vote import Vote
from roadside.site.sensors import Channel


class Voter:
    def __init__(self, node_id: str, model: Model, run_id: str | None = None) -> None:
        self.model = model
        self.run_id = run_id or secrets.token_hex(8)
        self._node_id = node_id
        self._cast = 0

    def cast(self, pass_: Pass, epoch_s: float, **timing: Any) -> Vote | None:
        """The vote, unless the model hears no vehicle. `timing` holds further fields of it."""
        prediction = self.model.classify(pass_.excerpt)
        if prediction.label == BACKGROUND:
            return None
        self._cast += 1
        return Vote(
            id=f"{self.run_id}-{self._cast}",
            node=self._node_id,
            time=utc(epoch_s),
            label=prediction.label,
            probabilities=prediction.probabilities,
            level_db=pass_.level_db,
            ground_db=pass_.ground_db,
            rise_db=pass_.rise_db,
            width_s=pass_.width_s,
            envelope_db=pass_.envelope_db,
            envelope_start_s=pass_.envelope_start_s,
            **timing,
        )


def model_for(path: Path | None, channels: Collection[Channel]) -> Model:
    """The named model, which must get every channel that it reads, or else the starter."""
    model = Model(path)
    if path:
        model.require(channels)
    return model
