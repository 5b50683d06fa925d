"""The models that a node was taught. Replacing one small file is what swaps or rolls one back."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import ValidationError

from edge_node.classification.model import Model
from edge_node.classification.voting import model_for
from roadside.errors import UserError
from roadside.messages.message import Part
from roadside.messages.teaching import Outcome
from roadside.site import Node
from roadside.storage.files import write_atomically
from roadside.storage.versions import refuse_newer

VERSION = 1
KEPT_MODELS = 5

log = logging.getLogger(__name__)


class TrainingResult(Part):
    outcome: Outcome
    until_s: int = 0  # the last pass that its model was trained on


class _Record(Part):
    version: int = VERSION
    taken: Sequence[TrainingResult] = ()  # the last one is in use
    latest: Outcome | None = None


class ModelRegistry:
    """`folder` is the node's own. `default_model` replaces the site file's model."""

    def __init__(self, folder: Path, node: Node, default_model: Model | None = None) -> None:
        self.node, self.node_folder = node, folder
        self._folder, self._default_model = folder / "models", default_model
        self.record = self._read()
        self.model = self._load()

    @property
    def serving(self) -> TrainingResult | None:
        return self.record.taken[-1] if self.record.taken else None

    def outcome_of(self, lesson: str | None) -> Outcome | None:
        known = (self.record.latest, *(result.outcome for result in self.record.taken))
        return next((each for each in known if each and each.lesson == lesson), None)

    def path_for(self, lesson: str) -> Path:
        return self._folder / f"taught-{lesson}.onnx"

    def add(self, result: TrainingResult) -> None:
        """A model that is taken must already be written to `path_for(lesson)`."""
        taken = [result] if result.outcome.verdict == "taken" else []
        self._save([*self.record.taken, *taken][-KEPT_MODELS:], result.outcome)

    def withdraw(self, lessons: Collection[str]) -> None:
        taken = [each for each in self.record.taken if each.outcome.lesson not in lessons]
        latest = (
            None
            if self.record.latest and self.record.latest.lesson in lessons
            else self.record.latest
        )
        if (len(taken), latest) != (len(self.record.taken), self.record.latest):
            self._save(taken, latest)

    def _save(self, taken: list[TrainingResult], latest: Outcome | None) -> None:
        record, before = _Record(taken=taken, latest=latest), self.serving
        write_atomically(self._folder / "record.json", record.model_dump_json().encode())
        self.record = record
        if self.serving != before:
            self.model = self._load()
        kept = {self.path_for(result.outcome.lesson) for result in taken}
        for path in set(self._folder.glob("*taught-*")) - kept:  # also those of a killed process
            path.unlink(missing_ok=True)

    def _read(self) -> _Record:
        path = self._folder / "record.json"
        try:
            content = path.read_bytes()
            refuse_newer(path, content, VERSION)
            return _Record.model_validate_json(content)
        except (FileNotFoundError, NotADirectoryError):
            return _Record.model_construct()
        except ValidationError:
            log.warning("%s is damaged, so the node will be taught again", path)
            return _Record.model_construct()

    def _load(self) -> Model:
        """The latest that works. One that does not is forgotten, so the hub teaches it again."""
        while serving := self.serving:
            try:
                return model_for(self.path_for(serving.outcome.lesson), self.node.sensors)
            except (UserError, OSError) as error:
                log.warning("going back to an earlier model: %s", error)
                self.record = _Record(taken=self.record.taken[:-1])
        return self._default_model or model_for(self.node.model, self.node.sensors)
