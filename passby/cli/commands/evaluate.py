from pathlib import Path

import click

from passby.cli.terminal import PATH, json_option, progress


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@json_option
def command(sources: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Score a model on labelled clips.

    It gives the confusion matrix, precision, recall and F1.
    If the model or the labels say only `light` and `heavy`, a car counts as light, a bus as
    heavy, and so on.

    \b
    Example:
      passby evaluate test.csv --model street.onnx
    """
    from edge_node.classification.model import Model
    from passby.cli.scores import print_scores
    from passby.offline.clips import classify_clips, heard_by, list_clips
    from passby.offline.examples import labelled

    served = Model(model) if model else Model.starter()
    known = labelled(list_clips(sources), sources)
    clips = heard_by(served, known)
    if lacking := len(known) - len(clips):
        click.echo(
            f"passby: left out {lacking} clip(s) that lack a channel of the model.", err=True
        )
    with progress("Classifying") as report:
        pairs = [(clip.label, said.label) for clip, said in classify_clips(clips, served, report)]
    print_scores(pairs, served.classes, as_json)
