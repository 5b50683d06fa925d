"""What `passby train` does: train on clips or on a site, and write the models."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edge_node.classification.model import Model
from passby.offline.clips import list_clips
from passby.offline.examples import Listed, labelled, refuse_to_replace
from passby.offline.feedback import Feedback
from passby.offline.options import OptionError
from roadside.errors import UserError
from roadside.site import load_site
from roadside.storage.files import write_atomically

if TYPE_CHECKING:  # scikit-learn takes a second to import, so the input is checked first
    from edge_node.classification.training.trained import Trained


class SavedModel(NamedTuple):
    path: Path
    trained: "Trained"
    node: str | None = None
    clips: Sequence[Listed] = ()

    def summary(self) -> dict[str, Any]:
        node = {"node": self.node} if self.node else {}
        return {**node, "model": str(self.path), **self.trained.summary()}


def train(
    sources: Sequence[Path],
    out: Path,
    labels: Path | None,
    recipe: str,
    paper_options: Mapping[str, Any],
    feedback: Feedback,
) -> list[SavedModel]:
    given = {name: value for name, value in paper_options.items() if value is not None}
    if given and recipe == "default":
        options = "--window, --variance and --bank-bins"
        raise OptionError(options, "are for the paper's recipes", "Add --recipe paper")
    if sources[0].suffix.lower() == ".toml":
        if not labels or len(sources) > 1 or recipe != "default":
            raise OptionError(sources[0], "is a site file", "Give it --labels and no --recipe")
        return list(_train_site(sources[0], labels, out, feedback))
    if labels:
        raise OptionError("--labels", "is for a site file", "Leave it out: clips have their own")
    clips = list_clips(sources)
    refuse_to_replace(out, sources, clips)
    known = labelled(clips, sources)

    from edge_node.classification.training.paper import Method
    from passby.offline.clip_training import train_on_listed

    trained = train_on_listed(
        known, None if recipe == "default" else Method(recipe, **given), feedback
    )
    write_atomically(out, trained.content)
    return [SavedModel(out, trained, clips=clips)]


def _train_site(path: Path, labels: Path, out: Path, feedback: Feedback) -> Iterator[SavedModel]:
    """A node that cannot be trained keeps its model, or gets the starter."""
    from passby.offline.site_training import train_site

    if out.is_file():
        raise OptionError(f"--out {out}", "is a file", "Name a folder for the site's models")
    results = train_site(load_site(path), labels, feedback)
    faults = [result for result in results.values() if isinstance(result, UserError)]
    if len(faults) == len(results):
        raise faults[0]
    for node_id, result in results.items():
        file = out / f"{node_id}.onnx"
        if isinstance(result, UserError):
            subject = f"node {node_id} is not retrained: {result.subject}"
            feedback.warn(UserError(subject, result.cause, result.remedy))
            if not file.exists():
                write_atomically(file, Model.starter().path.read_bytes())
        else:
            write_atomically(file, result.content)
            yield SavedModel(file, result, node_id)
