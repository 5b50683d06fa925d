from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH, Number, json_option, option, plot_option
from passby.cli.terminal import print_json, print_table

_SOLVERS = "half", "reweighted", "l1", "l2"
_file_argument = click.argument("file", type=PATH, metavar="TRACKS.csv")
_model_option = click.option("--model", "model_file", type=PATH, required=True, help="The model.")


@click.group("tracks")
def command() -> None:
    """Learn routes from video tracks, and flag abnormal ones.

    TRACKS.csv has track,frame,x,y and optionally label, or is a MOTChallenge file.

    \b
    Example:
      passby tracks train monday.csv --out junction.json
      passby tracks classify tuesday.csv --model junction.json --plot flagged.png
    """


@command.command()
@_file_argument
@click.option("--out", type=PATH, required=True, help="The model file to write.")
@option("--routes route_count", click.IntRange(1, 200), None, "Find this many; ignore labels.")
@option("--false-flags", Number(0, 0.1), 0.03, "The share of normal tracks to flag.")
@option("--solver", click.Choice(_SOLVERS), "half", "`half` and `reweighted` solve for p = 1/2.")
@option("--nonzeros", click.IntRange(1, 16), None, "Explain each track by this many known ones.")
@plot_option
@json_option
def train(file: Path, out: Path, plot: Path | None, as_json: bool, **method: Any) -> None:
    """Learn the routes of normal tracks. With no labels, find them by clustering.

    \b
    Example:
      passby tracks train monday.csv --out junction.json --plot routes.png
    """
    if method["nonzeros"] and method["solver"] != "half":
        raise click.UsageError("--nonzeros needs --solver half.")
    if out.is_dir() or (out.exists() and out.samefile(file)):
        raise click.UsageError(f"--out {out} is a folder or the input; name a file like my.json.")

    from central_hub.trajectories.reading import read_tracks
    from central_hub.trajectories.training import train_routes
    from edge_node.classification.training.evaluation import evaluate
    from roadside.storage.files import write_atomically

    tracks = read_tracks(file)
    training = train_routes(tracks, **method)
    write_atomically(out, training.model.model_dump_json().encode())
    if plot:
        from central_hub.trajectories.plots import plot_routes

        plot_routes(plot, training.model, tracks)
    scores = evaluate(training.truths, training.guesses)
    counts = {route: score.count for route, score in scores.classes.items()}
    if as_json:
        summary = {"tracks": scores.count, "routes": counts, "accuracy": scores.accuracy}
        print_json({"model": str(out), **summary})
        return
    rows = [(route, score.count, f"{score.recall:.3f}") for route, score in scores.classes.items()]
    print_table(("route", "tracks", "recall"), rows, "Each track, explained by the others")
    click.echo(f"Wrote {out}: {len(rows)} routes from {scores.count} of {len(tracks.names)} tracks")


@command.command()
@_file_argument
@_model_option
@click.option("--track", metavar="ID", help="Only this one; --plot then shows its coefficients.")
@plot_option
@json_option
def classify(
    file: Path, model_file: Path, track: str | None, plot: Path | None, as_json: bool
) -> None:
    """Give each track a route and a score. Above 1, it is abnormal.

    \b
    Example:
      passby tracks classify tuesday.csv --model junction.json --json
      passby tracks classify tuesday.csv --model junction.json --track 17 --plot why.png
    """
    from central_hub.trajectories.model import RouteModel
    from central_hub.trajectories.reading import read_tracks

    model, tracks = RouteModel.load(model_file), read_tracks(file)
    results = model.classify(tracks)  # all, since a track may be a piece of another
    if track is not None:
        tracks, results = tracks.only(track), [each for each in results if each.track == track]
    if plot:
        from central_hub.trajectories.plots import plot_explanation, plot_routes

        if track is None:
            plot_routes(plot, model, tracks, results)
        else:
            plot_explanation(plot, model, tracks)
    if as_json:
        print_json(*map(vars, results))
        return
    rows = [(each.track, each.label, each.score, each.reason) for each in results]
    print_table(("track", "route", "score", "abnormal in"), rows)
    click.echo(f"{sum(each.abnormal for each in results)} of {len(results)} tracks are abnormal")


@command.command()
@_file_argument
@_model_option
@json_option
def evaluate(file: Path, model_file: Path, as_json: bool) -> None:
    """Score a model on labelled tracks. A label that is not a route counts as abnormal.

    \b
    Example:
      passby tracks evaluate wednesday.csv --model junction.json
    """
    from dataclasses import asdict

    from central_hub.trajectories.model import RouteModel
    from central_hub.trajectories.reading import read_tracks
    from central_hub.trajectories.scoring import score_flags, split_by_truth
    from edge_node.classification.training.evaluation import evaluate
    from passby.cli.scores import print_evaluation

    truths, normal, abnormal = split_by_truth(RouteModel.load(model_file), read_tracks(file))
    evaluation = evaluate(truths, [str(result.label) for result in normal])
    flagging = score_flags(normal, abnormal)
    if as_json:
        print_json(asdict(evaluation) | asdict(flagging))
        return
    print_evaluation(evaluation)
    click.echo(f"flagged {flagging.false_flags:.1%} of {len(normal)} tracks on known routes")
    if abnormal:
        click.echo(
            f"flagged {flagging.caught:.1%} of {len(abnormal)} others, ROC-AUC {flagging.auc:.3f}"
        )
