from pathlib import Path

import click

from passby.cli.options import PATH, json_option, model_option
from passby.cli.terminal import progress_bar


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@model_option
@json_option
def command(sources: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Name the class of each clip.

    CLIPS are files, folders, or a CSV list with `path` and optionally `geophone`.

    \b
    Example:
      passby classify clips/*.wav --model street.onnx
    """
    from dataclasses import asdict

    from edge_node.classification.model import Model
    from passby.cli.scores import print_predictions
    from passby.offline.clips import classify_clips, list_clips

    clips = list_clips(sources)
    with progress_bar("Classifying") as feedback:
        predictions = classify_clips(clips, Model(model), feedback)
        rows = [{"path": str(clip.path), **asdict(each)} for clip, each in predictions]
    print_predictions(rows, ("clip", "class"), len(clips), as_json)
