"""What `evaluate` and `train` print: how well a model does, on clips or stills."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from edge_node.classification.training.evaluation import Evaluation, evaluate
from passby.cli.confusion import print_confusion
from passby.cli.terminal import print_json, print_table
from passby.offline.examples import Listed
from roadside.labels import ROLL_UP
from roadside.tables.spelling import spelt_alike


def print_scores(pairs: Sequence[tuple[str, str]], classes: Sequence[str], as_json: bool) -> None:
    """Each pair is a true label and the guess of a model that has these classes."""
    truths = spelt_alike([*classes, *(truth for truth, _ in pairs)])[len(classes) :]
    coarser = _shared_roll_ups(set(truths), set(classes))
    evaluation = evaluate(
        [coarser.get(truth, truth) for truth in truths],
        [coarser.get(guess, guess) for _, guess in pairs],
    )
    if strange := sorted(evaluation.classes.keys() - {coarser.get(c, c) for c in classes}):
        names = ", ".join(map(repr, strange))
        click.echo(f"passby: the model has no class {names}, so it misses those.", err=True)
    if as_json:
        print_json(asdict(evaluation))
    else:
        print_evaluation(evaluation)


def print_validation(
    evaluation: Evaluation, scored: str, listed: Sequence[Listed], grouped: bool
) -> None:
    if all(example.group == str(example.path) for example in listed):
        how = "held out by file, as no `group` is given"
    else:
        how = "in held-out groups" if grouped else "held out singly: too few groups"
    click.echo(f"Scores of {scored} {how}\n")
    print_evaluation(evaluation)


def _shared_roll_ups(truths: set[str], classes: set[str]) -> dict[str, str]:
    """A car counts as `light` if the model, or else the labels, can say no more than that."""
    return {
        label: wider
        for label, wider in ROLL_UP.items()
        if (label not in classes if wider in classes else wider in truths)
    }


def print_evaluation(evaluation: Evaluation) -> None:
    print_confusion(evaluation.confusion, "true \\ guessed")
    click.echo()
    print_table(
        ("class", "precision", "recall", "F1", "count"),
        [
            (label, f"{score.precision:.3f}", f"{score.recall:.3f}", f"{score.f1:.3f}", score.count)
            for label, score in evaluation.classes.items()
        ],
    )
    click.echo(f"\naccuracy {evaluation.accuracy:.3f}, macro-F1 {evaluation.macro_f1:.3f}")
