from pathlib import Path

import click

from passby.cli.options import PATH, json_option, model_option
from passby.cli.terminal import progress_bar


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@model_option
@json_option
def command(sources: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Score a model on labelled clips.

    It lists the mistakes, and gives the confusion matrix, precision, recall and F1. If the model or
    the labels have only `light` and `heavy`, a car counts as light, a bus as heavy, and so on.

    \b
    Example:
      passby evaluate test.csv --model street.onnx
    """
    from edge_node.classification.model import Model
    from passby.cli.scores import print_scored
    from passby.offline.scoring import score_clips

    with progress_bar("Classifying") as feedback:
        scored = score_clips(sources, Model(model), feedback)
    print_scored(scored, as_json)
