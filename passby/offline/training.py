"""What `passby train` does: train on clips, a recording or a site, and write the models."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edge_node.classification.model import Model
from passby.offline.clips import list_clips
from passby.offline.examples import Listed, labelled, refuse_to_replace
from passby.offline.feedback import Feedback
from passby.offline.node_replay import recording_timeline
from passby.offline.options import OptionError
from roadside.errors import UserError
from roadside.messages.teaching import CountingScore
from roadside.site import load_site
from roadside.storage.files import write_atomically

if TYPE_CHECKING:  # scikit-learn takes a second to import, so the input is checked first
    from edge_node.classification.training.trained import Trained
    from passby.offline.site_training import TaughtModel


class SavedModel(NamedTuple):
    path: Path
    trained: "Trained | None"  # None if only counting was taught
    node: str | None = None
    counting: CountingScore | None = None
    clips: Sequence[Listed] = ()

    def summary(self) -> dict[str, Any]:
        node = {"node": self.node} if self.node else {}
        counting = {"counting": self.counting.model_dump()} if self.counting else {}
        classes = self.trained.summary() if self.trained else {}
        return {**node, "model": str(self.path), **classes, **counting}


def train(
    sources: Sequence[Path],
    out: Path,
    labels: Path | None,
    recipe: str,
    paper_options: Mapping[str, Any],
    feedback: Feedback,
    channel: int | None = None,
    geophone_channel: int | None = None,
) -> list[SavedModel]:
    given = {name: value for name, value in paper_options.items() if value is not None}
    if given and recipe == "default":
        options = "--window, --variance and --bank-bins"
        raise OptionError(options, "are for the paper's recipes", "Add --recipe paper")
    is_site = sources[0].suffix.lower() == ".toml"
    if (channel or geophone_channel) and (is_site or not labels):
        raise OptionError("a channel", "is chosen only for a recording", "Leave the option out")
    if is_site:
        if not labels or len(sources) > 1 or recipe != "default":
            raise OptionError(sources[0], "is a site file", "Give it --labels and no --recipe")
        return list(_train_site(sources[0], labels, out, feedback))
    if labels:
        if len(sources) > 1 or recipe != "default":
            remedy = "Give one recording or folder and no --recipe. Clips have their own labels"
            raise OptionError("--labels", "is for a recording or a site file", remedy)
        timeline = recording_timeline(sources[0], None, channel, geophone_channel)
        refuse_to_replace(out, [labels, *(each.path for each in timeline.recordings)], [])

        from passby.offline.site_training import train_recording

        return [_saved(out, train_recording(timeline, labels, feedback))]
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
            yield _saved(file, result, node_id)


def _saved(file: Path, model: "TaughtModel", node_id: str | None = None) -> SavedModel:
    write_atomically(file, model.content)
    return SavedModel(
        file, model.trained, node_id, model.counting.score if model.counting else None
    )
