from pathlib import Path

import click

from passby.terminal import PATH, json_option, print_json, print_table


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS... | SITE.toml")
@click.option("--out", type=PATH, required=True, help="The model; for a site, a folder.")
@click.option("--labels", type=PATH, help="For a site: a CSV file of offset_s and label.")
@json_option
def command(sources: tuple[Path, ...], out: Path, labels: Path | None, as_json: bool) -> None:
    """Train a vehicle model on labelled clips, or one for each node of a site.

    CLIPS are a folder with a subfolder for each class, files in such subfolders, or a CSV list
    with `path`, `label` and optionally `group` and `geophone`.

    \b
    Examples:
      passby train clips --out street.onnx
      passby train site.toml --labels truth.csv --out models
    """
    if sources[0].suffix.lower() != ".toml":
        if labels:
            raise click.UsageError("--labels goes with a site file; clips carry their own.")
        _train_clips(sources, out, as_json)
    elif labels and len(sources) == 1:
        _train_site(sources[0], labels, out, as_json)
    else:
        raise click.UsageError("To train a site, name one site file and its --labels.")


def _train_clips(sources: tuple[Path, ...], out: Path, as_json: bool) -> None:
    from passby.clip_training import train_on_clips
    from passby.clips import list_clips
    from passby.examples import labelled
    from passby.scores import print_evaluation
    from roadside.files import write_atomically

    if out.is_dir() or any(out.exists() and out.samefile(source) for source in sources):
        raise click.UsageError(f"--out {out} is a folder or an input; name a file like my.onnx.")
    clips = list_clips(sources)
    trained = train_on_clips(labelled(clips, sources))
    write_atomically(out, trained.content)
    if as_json:
        print_json({"model": str(out), **trained.summary()})
        return
    held_out = "groups" if trained.svm.grouped else "clips, as the groups were too few"
    click.echo(f"Scores on held-out {held_out}\n")
    print_evaluation(trained.svm.validation)
    reads = f"{' and '.join(trained.channels)}, {trained.svm.setting.projector}"
    click.echo(f"Wrote {out} from {trained.examples} of {len(clips)} clips: {reads}")


def _train_site(path: Path, labels: Path, out: Path, as_json: bool) -> None:
    from edge_node.model import Model
    from passby.site_training import train_site
    from roadside.errors import UserError
    from roadside.files import write_atomically
    from roadside.site import load_site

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
