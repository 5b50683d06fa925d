from pathlib import Path

import click

from passby.cli.terminal import PATH, json_option, progress


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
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
    from passby.cli.predictions import print_verdicts
    from passby.offline.clips import classify_clips, list_clips

    served = Model(model) if model else Model.starter()
    clips = list_clips(sources)
    with progress("Classifying") as report:
        verdicts = classify_clips(clips, served, report)
        rows = [{"path": str(clip.path), **asdict(said)} for clip, said in verdicts]
    print_verdicts(rows, ("clip", "class"), len(clips), as_json)
