"""What `classify`, `evaluate` and `train` print, for clips or stills."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from passby.cli.terminal import percent, print_confusion, print_json, print_table

if TYPE_CHECKING:
    from edge_node.classification.training.evaluation import Evaluation
    from passby.offline.examples import Listed
    from passby.offline.scoring import Scored


def print_predictions(
    rows: Sequence[Mapping[str, Any]], titles: tuple[str, str], listed: int, as_json: bool
) -> None:
    """Then exits with 1, if any of the `listed` files was skipped."""
    if as_json:
        print_json(*rows)
    else:
        shares = (percent(r["probabilities"].get(r["label"])) or r.get("problem") for r in rows)
        cells = [(r["path"], r["label"], share) for r, share in zip(rows, shares, strict=True)]
        print_table((*titles, "probability"), cells)
    if len(rows) < listed:
        raise click.exceptions.Exit(1)


def print_validation(
    evaluation: "Evaluation", scored: str, listed: "Sequence[Listed]", grouped: bool
) -> None:
    if all(example.group == str(example.path) for example in listed):
        how = "held out by file, as no `group` is given"
    else:
        how = "in held-out groups" if grouped else "held out one by one: too few groups"
    click.echo(f"Scores of {scored} {how}\n")
    print_evaluation(evaluation)


def print_scored(scored: "Scored", as_json: bool) -> None:
    """The scores come last, where they stay in view."""
    if as_json:
        mistakes = [each._asdict() | {"path": str(each.path)} for each in scored.mistakes]
        print_json(asdict(scored.evaluation) | {"mistakes": mistakes})
        return
    if scored.mistakes:
        rows = ((*each[:3], percent(each.probability)) for each in scored.mistakes)
        header = "file", "true", "predicted", "probability"
        print_table(header, rows, "Mistakes, the most confident first")
        click.echo()
    print_evaluation(scored.evaluation)


def print_evaluation(evaluation: "Evaluation") -> None:
    print_confusion(evaluation.confusion, "true \\ predicted")
    click.echo()
    rows = (
        (label, f"{score.precision:.3f}", f"{score.recall:.3f}", f"{score.f1:.3f}", score.count)
        for label, score in evaluation.classes.items()
    )
    print_table(("class", "precision", "recall", "F1", "count"), rows)
    click.echo(f"\naccuracy {evaluation.accuracy:.3f}, macro-F1 {evaluation.macro_f1:.3f}")
