"""From a pass to a vote."""

import secrets
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_node.classification.features.bands import band_energies
from edge_node.classification.model import ClassPrediction, Model
from edge_node.classification.untaught import (
    LEVEL_FRAMES,
    PassLevels,
    UntaughtClassifier,
    pass_levels,
)
from edge_node.detection.events import Pass
from roadside.labels import BACKGROUND
from roadside.messages.message import utc
from roadside.messages.vote import Vote
from roadside.site.sensors import Channel


class Voter:
    """While the starter is in service, the node's own recent passes decide the class instead."""

    def __init__(self, node_id: str, model: Model, run_id: str | None = None) -> None:
        self.model = model
        self.untaught = UntaughtClassifier()
        self.run_id = run_id or secrets.token_hex(8)
        self._node_id = node_id
        self._cast = 0

    def classify(self, pass_: Pass) -> ClassPrediction:
        """Call it once for each pass, in order."""
        model = self.model
        if model.is_starter:
            return self.untaught.classify(_levels_of(pass_))
        return model.classify(pass_.excerpt)

    def cast(self, pass_: Pass, epoch_s: float, **timing: Any) -> Vote | None:
        """The vote, unless the model hears no vehicle. `timing` holds further fields of it."""
        return self._vote(pass_, self.classify(pass_), epoch_s, **timing)

    def cast_recorded(self, passes: Iterable[Pass], start_epoch_s: float = 0.0) -> Iterator[Vote]:
        """The votes on a recording. They can wait, so the passes of a warm-up get classes too."""
        if self.model.is_starter:
            # Without their samples, or a warm-up's passes would hold 10 MB.
            measured = ((replace(pass_, excerpt={}), _levels_of(pass_)) for pass_ in passes)
            classified = self.untaught.classify_all(measured)
        else:
            classified = ((pass_, self.classify(pass_)) for pass_ in passes)
        for pass_, prediction in classified:
            epoch_s = start_epoch_s + pass_.time_s
            if vote := self._vote(pass_, prediction, epoch_s, offset_s=pass_.time_s):
                yield vote

    def _vote(
        self, pass_: Pass, prediction: ClassPrediction, epoch_s: float, **timing: Any
    ) -> Vote | None:
        if prediction.label == BACKGROUND:
            return None
        self._cast += 1
        movement = pass_.movement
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
            certainty=pass_.certainty,
            time_sd_s=pass_.time_sd_s,
            direction=movement.direction if movement else None,
            speed_kmh=movement.speed_kmh if movement else None,
            speed_sd_kmh=movement.speed_sd_kmh if movement else None,
            **timing,
        )


def _levels_of(pass_: Pass) -> PassLevels | None:
    if (sound := pass_.excerpt.get("microphone")) is None:
        return None
    return pass_levels(band_energies({"microphone": sound}, LEVEL_FRAMES))


def model_for(path: Path | None, channels: Collection[Channel]) -> Model:
    """The named model, which must get every channel that it reads, or else the starter."""
    model = Model(path)
    if path:
        model.require(channels)
    return model
