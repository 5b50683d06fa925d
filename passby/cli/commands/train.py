from pathlib import Path
from typing import Any

import click

from passby.cli.terminal import PATH, json_option, print_json, print_table, progress

RECIPES = (
    "default",
    "paper",
    *(f"paper-{way}" for way in ("bins", "bank", "pca", "genetic", "lj", "gradient")),
)


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS... | SITE.toml")
@click.option("--out", type=PATH, required=True, help="The model; for a site, a folder.")
@click.option("--labels", type=PATH, help="For a site: a CSV file of offset_s and label.")
@click.option("--recipe", type=click.Choice(RECIPES), default="default", show_default=True)
@click.option(
    "--window",
    type=click.Choice([256, 512, 1024, 2048, 4096]),
    help="For the paper: samples in a window.  [default: 1024]",
)
@click.option(
    "--variance",
    type=click.FloatRange(0.5, 1),
    help="For the paper: the share that PCA keeps.  [default: 0.95]",
)
@click.option(
    "--bank-bins",
    type=click.IntRange(2, 10),
    help="For the paper: bins in a filter.  [default: 5; for the geophone 2]",
)
@json_option
def command(
    sources: tuple[Path, ...],
    out: Path,
    labels: Path | None,
    recipe: str,
    as_json: bool,
    **paper_options: float | None,
) -> None:
    """Train a model on labelled clips, or each node of a site.

    CLIPS are a folder with a subfolder for each class, files in such subfolders, or a CSV list
    with `path`, `label` and optionally `group` and `geophone`.

    \b
    Examples:
      passby train clips --out street.onnx
      passby train site.toml --labels truth.csv --out models
    """
    given = {name: value for name, value in paper_options.items() if value is not None}
    if given and recipe == "default":
        raise click.UsageError("--window, --variance and --bank-bins go with --recipe paper.")
    if sources[0].suffix.lower() != ".toml":
        if labels:
            raise click.UsageError("--labels goes with a site file; clips carry their own.")
        _train_clips(sources, out, recipe, given, as_json)
    elif labels and len(sources) == 1 and recipe == "default":
        _train_site(sources[0], labels, out, as_json)
    else:
        raise click.UsageError("To train a site, give one site file, --labels and no --recipe.")


def _train_clips(
    sources: tuple[Path, ...], out: Path, recipe: str, options: dict[str, Any], as_json: bool
) -> None:
    from passby.cli.scores import print_validation
    from passby.offline.clips import list_clips
    from passby.offline.examples import labelled, refuse_to_replace
    from roadside.storage.files import write_atomically

    clips = list_clips(sources)
    refuse_to_replace(out, sources, clips)
    known = labelled(clips, sources)

    # scikit-learn takes a second to import, which a mistake above need not wait for.
    from edge_node.classification.training.paper import Method
    from passby.offline.clip_training import train_on_listed

    method = None if recipe == "default" else Method(recipe, **options)
    with progress("Reading clips, then training") as report:
        trained = train_on_listed(known, method, report)
    write_atomically(out, trained.content)
    if as_json:
        print_json({"model": str(out), **trained.summary()})
        return
    scored = "windows" if method else "clips"
    print_validation(trained.svm.validation, scored, clips, trained.svm.grouped)
    reads = f"{' and '.join(trained.channels)}, {trained.svm.setting.projector}"
    click.echo(f"Wrote {out} from {trained.examples} of {len(clips)} clips: {reads}")


def _train_site(path: Path, labels: Path, out: Path, as_json: bool) -> None:
    from edge_node.classification.model import Model
    from passby.offline.site_training import train_site
    from roadside.errors import UserError
    from roadside.site import load_site
    from roadside.storage.files import write_atomically

    if out.is_file():
        raise click.UsageError(f"--out {out} is a file; a site's models need a folder.")
    results = train_site(load_site(path), labels)
    faults = [result for result in results.values() if isinstance(result, UserError)]
    if len(faults) == len(results):
        raise faults[0]
    rows = []
    for node_id, result in results.items():
        file = out / f"{node_id}.onnx"
        if isinstance(result, UserError):
            click.echo(f"passby: node {node_id} is not retrained: {result}", err=True)
            if not file.exists():
                write_atomically(file, Model.starter().path.read_bytes())
            continue
        write_atomically(file, result.content)
        if as_json:
            print_json({"node": node_id, "model": str(file), **result.summary()})
        scores = result.svm.validation
        rows.append((node_id, result.examples, f"{scores.accuracy:.3f}", f"{scores.macro_f1:.3f}"))
    if not as_json:
        print_table(("node", "passes", "accuracy", "macro-F1"), rows, "Scores on held-out minutes")
        click.echo(f"Wrote {len(rows)} models to {out}")
