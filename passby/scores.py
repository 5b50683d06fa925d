"""An evaluation as tables."""

import click

from edge_node.training.evaluation import Evaluation
from passby.terminal import print_table


def print_evaluation(evaluation: Evaluation) -> None:
    confusion = evaluation.confusion
    print_table(
        ("true \\ guessed", *next(iter(confusion.values()))),
        [(label, *guesses.values()) for label, guesses in confusion.items()],
        title="Confusion matrix",
    )
    click.echo()
    print_table(
        ("class", "precision", "recall", "F1", "count"),
        [
            (label, f"{score.precision:.3f}", f"{score.recall:.3f}", f"{score.f1:.3f}", score.count)
            for label, score in evaluation.classes.items()
        ],
    )
    click.echo(f"\naccuracy {evaluation.accuracy:.3f}, macro-F1 {evaluation.macro_f1:.3f}")
