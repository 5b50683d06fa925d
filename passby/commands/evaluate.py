from pathlib import Path

import click

from passby.terminal import PATH, json_option, print_json, progress


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@json_option
def command(sources: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Score a model on labelled clips.

    It gives the confusion matrix, precision, recall and F1.
    For a model of `light` and `heavy`, a car counts as light, a bus as heavy, and so on.

    \b
    Example:
      passby evaluate test.csv --model street.onnx
    """
    from dataclasses import asdict

    from edge_node.model import Model
    from edge_node.training.evaluation import evaluate
    from passby.clips import classify_clips, list_clips
    from passby.examples import labelled
    from passby.scores import print_evaluation
    from roadside.labels import ROLL_UP

    served = Model(model) if model else Model.starter()
    clips = labelled(list_clips(sources), sources)
    coarser = {
        label: wider
        for label, wider in ROLL_UP.items()
        if label not in served.classes and wider in served.classes
    }
    truths, guesses = [], []
    with progress("Classifying") as report:
        for clip, verdict in classify_clips(clips, served, report):
            truths.append(coarser.get(str(clip.label), str(clip.label)))
            guesses.append(verdict.label)
    evaluation = evaluate(truths, guesses)
    if as_json:
        print_json(asdict(evaluation))
    else:
        print_evaluation(evaluation)
