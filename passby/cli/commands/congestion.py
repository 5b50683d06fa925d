from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH, json_option, option
from passby.cli.terminal import print_json, progress_bar

_stills = click.argument("sources", type=PATH, nargs=-1, required=True, metavar="STILLS...")
_model = click.option("--model", type=PATH, required=True, help="From `passby congestion train`.")


@click.group()
def command() -> None:
    """Grade congestion from camera stills.

    STILLS are JPEG or PNG files, a folder with a subfolder for each level, or a CSV list with
    `path` and optionally `label` and `group`.

    \b
    Example:
      passby congestion train stills --out ramp.onnx
    """


def region(text: str) -> tuple[float, ...]:
    try:
        left, top, right, bottom = map(float, text.split(","))
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    except ValueError:
        pass
    raise click.BadParameter("give left,top,right,bottom as shares from 0 to 1, like 0.3,0.2,1,1.")


@command.command()
@_stills
@click.option("--out", type=PATH, required=True, help="The model file to write.")
@option("--recipe", click.Choice(["default", "paper"]), "default", "The features to use.")
@option("--level depth", click.IntRange(0, 4), 3, "The deepest level of PHOG's pyramid.")
@option("--kernel", click.Choice(["gaussian", "polynomial"]), "gaussian", "The SVM's kernel.")
@option("--region", region, "0,0,1,1", "LEFT,TOP,RIGHT,BOTTOM, as shares of the picture.")
@json_option
def train(sources: tuple[Path, ...], out: Path, as_json: bool, **method: Any) -> None:
    """Train a model on labelled stills. Levels may have any names.

    \b
    Example:
      passby congestion train stills --out ramp.onnx --region 0.3,0.2,1,1
    """
    from dataclasses import asdict

    from edge_node.camera.grading import jam_labels
    from passby.cli.scores import print_validation
    from passby.offline.stills import list_stills, train_stills

    listed = list_stills(sources)
    with progress_bar("Reading stills, then training") as feedback:
        svm, used = train_stills(sources, listed, out, feedback, **method)
    jams = jam_labels(svm.classes)
    if as_json:
        summary = {"examples": used, "classes": svm.classes, "congested": jams}
        print_json({"model": str(out), **summary, "validation": asdict(svm.validation)})
        return
    scored = "stills" if method["recipe"] == "paper" else "stills and their bad-weather copies"
    print_validation(svm.validation, scored, listed, svm.grouped)
    click.echo(f"Wrote {out} from {used} of {len(listed)} stills")
    click.echo(f"A jam is {' or '.join(jams) or 'no level'}, unless the site file sets `congested`")


@command.command()
@_stills
@_model
@json_option
def classify(sources: tuple[Path, ...], model: Path, as_json: bool) -> None:
    """Name the level of each still. A still with no road is `unknown`.

    \b
    Example:
      passby congestion classify now.jpg --model ramp.onnx
    """
    from edge_node.camera.model import CongestionModel
    from passby.cli.scores import print_predictions
    from passby.offline.stills import classify_stills, list_stills

    loaded, listed = CongestionModel(model), list_stills(sources)
    with progress_bar("Classifying") as feedback:
        predictions = classify_stills(listed, loaded, feedback)
        rows = [{"path": str(still.path), **each._asdict()} for still, each in predictions]
    print_predictions(rows, ("still", "level"), len(listed), as_json)


@command.command()
@_stills
@_model
@json_option
def evaluate(sources: tuple[Path, ...], model: Path, as_json: bool) -> None:
    """Score a model on labelled stills: confusion matrix, precision, recall and F1.

    \b
    Example:
      passby congestion evaluate test.csv --model ramp.onnx
    """
    from edge_node.camera.model import CongestionModel
    from passby.cli.scores import print_scored
    from passby.offline.examples import labelled
    from passby.offline.scoring import Guess, score
    from passby.offline.stills import classify_stills, list_stills

    loaded, listed = CongestionModel(model), labelled(list_stills(sources), sources)
    with progress_bar("Classifying") as feedback:
        predictions = classify_stills(listed, loaded, feedback)
        guesses = [
            Guess(still.path, still.label, each.label, each.probabilities.get(each.label))
            for still, each in predictions
        ]
    print_scored(score(guesses, loaded.header.classes, feedback), as_json)
