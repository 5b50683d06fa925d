from pathlib import Path

import click

from passby.cli.options import PATH, check_plot, json_option, option
from passby.cli.terminal import print_json, print_table, progress_bar


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@option("--plot image", PATH, "comparison.png", "A .png, .svg or .pdf file.", callback=check_plot)
@json_option
def command(sources: tuple[Path, ...], image: Path, as_json: bool) -> None:
    """Train every recipe, and score each on two held-out sets.

    Choose a recipe by the test set; the independent set then says what to expect of it.

    \b
    Example:
      passby compare clips.csv --plot recipes.svg
    """
    from dataclasses import asdict

    from passby.offline.clip_training import read_labelled
    from passby.offline.clips import list_clips
    from passby.offline.comparison import compare, plot, split
    from passby.offline.examples import labelled

    listed = labelled(list_clips(sources), sources)
    with progress_bar("Reading clips") as feedback:
        sets = split(read_labelled(listed, feedback))
    with progress_bar("Training") as feedback:
        results = list(compare(sets, feedback))
    if as_json:
        print_json(*map(asdict, results))
    else:
        classes = list(results[0].independent.classes)
        scores = ("test", "independent", *(f"F1 {label}" for label in classes))
        rows = [
            (
                each.recipe,
                each.dimensions,
                f"{each.test.accuracy:.3f}",
                f"{each.independent.accuracy:.3f}",
                *(f"{each.independent.classes[label].f1:.3f}" for label in classes),
                f"{each.training_s:.1f}",
                f"{each.classifying_ms:.2f}",
            )
            for each in results
        ]
        print_table(("recipe", "dimensions", *scores, "training s", "ms a clip"), rows)
        click.echo(
            f"Trained on {len(sets.training)} clips. Accuracy is on {len(sets.test)} test and "
            f"{len(sets.independent)} independent clips, F1 on the independent clips. Plot: {image}"
        )
    plot(results, image)
