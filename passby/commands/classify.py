from pathlib import Path

import click

from passby.terminal import PATH, json_option, print_json, print_table, progress


@click.command()
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="CLIPS...")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@json_option
def command(sources: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Name the class of each clip.

    CLIPS are files, folders, or a CSV list with `path` and optionally `geophone`.

    \b
    Example:
      passby classify clips/*.wav --model street.onnx
    """
    from edge_node.model import Model
    from passby.clips import classify_clips, list_clips

    served = Model(model) if model else Model.starter()
    clips = list_clips(sources)
    with progress("Classifying") as report:
        verdicts = [(str(clip.path), said) for clip, said in classify_clips(clips, served, report)]
    if as_json:
        for path, said in verdicts:
            print_json({"path": path, "label": said.label, "probabilities": said.probabilities})
    else:
        rows = [
            (
                path,
                said.label,
                f"{said.probabilities[said.label]:.0%}" if said.probabilities else None,
            )
            for path, said in verdicts
        ]
        print_table(("clip", "class", "probability"), rows)
    if len(verdicts) < len(clips):
        raise click.exceptions.Exit(1)
