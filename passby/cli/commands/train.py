from pathlib import Path
from typing import get_args

import click

from passby.cli.options import PATH, Number, channel_options, json_option, option
from passby.cli.terminal import print_json, print_table, progress_bar
from passby.offline.options import Recipe

_WINDOWS = 256, 512, 1024, 2048, 4096


@click.command()
@click.argument(
    "sources", type=PATH, nargs=-1, required=True, metavar="CLIPS... | RECORDING | SITE.toml"
)
@click.option("--out", type=PATH, required=True, help="The model file; for a site, a folder.")
@click.option("--labels", type=PATH, help="A tally: a CSV file of offset_s and label.")
@channel_options
@click.option("--recipe", type=click.Choice(get_args(Recipe)), default="default", show_default=True)
@option("--window", click.Choice(_WINDOWS), None, "Samples in a window.  [default: 1024]")
@option("--variance", Number(0.5, 1), None, "Share that PCA keeps.  [default: 0.95]")
@option("--bank-bins", click.IntRange(2, 10), None, "Bins in a filter.  [default: 5; geophone 2]")
@json_option
def command(
    sources: tuple[Path, ...],
    out: Path,
    labels: Path | None,
    channel: int | None,
    geophone_channel: int | None,
    recipe: str,
    as_json: bool,
    **paper_options: float | None,
) -> None:
    """Train a model on labelled clips, or from a tally.

    CLIPS are a folder with a subfolder for each class, files in such subfolders, or a CSV list
    with `path`, `label` and optionally `group` and `geophone`. --window, --variance and --bank-bins
    are for the paper's recipes.

    A tally of a recording, or of a site's recordings, teaches counting as well as classes.

    \b
    Examples:
      passby train clips --out street.onnx
      passby train street.wav --labels tally.csv --out street.onnx
      passby train site.toml --labels truth.csv --out models
    """
    from passby.cli.scores import print_validation
    from passby.offline.training import train

    with progress_bar("Reading, then training") as feedback:
        saved = train(
            sources, out, labels, recipe, paper_options, feedback, channel, geophone_channel
        )
    if as_json:
        print_json(*(model.summary() for model in saved))
    elif labels:
        rows = []
        for model in saved:
            cells: tuple[object, ...] = None, None, None
            if trained := model.trained:
                score = trained.svm.validation
                cells = trained.examples, f"{score.accuracy:.3f}", f"{score.macro_f1:.3f}"
            counting = model.counting.words if model.counting else "not taught: too few taps"
            rows.append((model.node, *cells, counting))
        header = "node", "passes", "accuracy", "macro-F1", "counting"
        print_table(header, rows, "Scores on held-out minutes")
        click.echo(f"Wrote {len(rows)} models to {out}" if saved[0].node else f"Wrote {out}")
    elif trained := saved[0].trained:
        clips = saved[0].clips
        scored = "clips" if recipe == "default" else "windows"
        print_validation(trained.svm.validation, scored, clips, trained.svm.grouped)
        reads = f"{' and '.join(trained.channels)}, {trained.svm.setting.projector}"
        click.echo(f"Wrote {out} from {trained.examples} of {len(clips)} clips: {reads}")
