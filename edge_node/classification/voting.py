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

    def cast(self, heard: Pass, epoch_s: float, **timing: Any) -> Vote | None:
        """The vote, unless the model hears no vehicle. `timing` holds further fields of it."""
        verdict = self.model.classify(heard.excerpt)
        if verdict.label == BACKGROUND:
            return None
        self._cast += 1
        return Vote(
            id=f"{self.run_id}-{self._cast}",
            node=self._node_id,
            time=utc(epoch_s),
            label=verdict.label,
            probabilities=verdict.probabilities,
            level_db=heard.level_db,
            ground_db=heard.ground_db,
            rise_db=heard.rise_db,
            width_s=heard.width_s,
            envelope_db=heard.envelope_db,
            envelope_start_s=heard.envelope_start_s,
            **timing,
        )


def model_for(path: Path | None, channels: Collection[Channel]) -> Model:
    """The named model, which must get every channel that it reads, or else the starter."""
    if path is None:
        return Model.starter()
    model = Model(path)
    model.require(channels)
    return model
