"""What a report says of the model that classed a recording's vehicles."""

from collections.abc import Iterable
from pathlib import Path

from central_hub.counts.classing import UNTAUGHT, Classing
from edge_node.classification.model import Model


def classing_of(model: Model) -> Classing:
    if model.is_starter:
        return Classing(UNTAUGHT)
    return Classing.by_model(f"the model {model.path.name}", model.classes)


def classing_of_site(files: Iterable[Path | None]) -> Classing:
    models = [model for model in map(Model, set(files)) if not model.is_starter]
    if not models:
        return Classing(UNTAUGHT)
    name = f"the models {', '.join(sorted(model.path.name for model in models))}"
    return Classing.by_model(name, (label for model in models for label in model.classes))
