from datetime import datetime
from pathlib import Path

import click

from passby.cli.terminal import PATH, TIME, json_option, print_table, progress


@click.command()
@click.argument("recording", type=PATH, required=False, metavar="[RECORDING | FOLDER | SITE.toml]")
@click.option("--channel", type=click.IntRange(1), help="The microphone's channel.  [default: 1]")
@click.option("--geophone", type=PATH, help="A geophone's recording that starts with RECORDING.")
@click.option("--geophone-channel", type=click.IntRange(1), help="The geophone's channel.")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@click.option("--models", type=PATH, help="For a site: the folder with each node's model.")
@click.option("--start", type=TIME, help="When recording began.  [default: 1970-01-01]")
@click.option("--csv", "csv_file", type=PATH, help="For a site: save a list for `passby report`.")
@json_option
def command(
    recording: Path | None,
    channel: int | None,
    geophone: Path | None,
    geophone_channel: int | None,
    model: Path | None,
    models: Path | None,
    start: datetime | None,
    csv_file: Path | None,
    as_json: bool,
) -> None:
    """Find and classify the vehicles in recordings.

    One node's recording, or a folder from `passby record`, gives its votes.
    A site file gives the vehicles that the hub would fuse from all its nodes' recordings.

    \b
    Examples:
      passby replay street.wav
      passby replay n1.wav --geophone-channel 2 --model n1.onnx --json
      passby replay site.toml --models models
    """
    start_epoch_s = start.timestamp() if start else None
    chooses_channels = channel or geophone or geophone_channel
    if recording and recording.suffix.lower() == ".toml":
        if chooses_channels or model:
            raise click.UsageError("A site file names its own recordings; it takes --models.")
        _replay_site(recording, models, start_epoch_s or 0.0, csv_file, as_json)
        return
    if models or csv_file:
        raise click.UsageError("--models and --csv go with a site file.")
    if not recording and not geophone:
        raise click.UsageError("Name a recording, a --geophone recording or a site file.")
    if channel and channel == geophone_channel and geophone in (None, recording):
        raise click.UsageError("The microphone and the geophone cannot share a channel.")

    from passby.offline.node_replay import recorded_node, replay_folder, replay_node

    rows = []
    with progress("Listening", hidden=as_json) as report:
        if recording and recording.is_dir():
            if chooses_channels:
                raise click.UsageError("A folder's file names say which sensor is which.")
            votes = replay_folder(recording, model, start_epoch_s, report)
        else:
            node = recorded_node(recording, channel, geophone, geophone_channel, model)
            votes = replay_node(node, start_epoch_s or 0.0, report)
        for vote in votes:
            if as_json:
                print(vote.model_dump_json())
            else:
                probability = vote.probabilities.get(vote.label)
                rows.append((f"{vote.offset_s:.1f}", vote.label, _percent(probability)))
    if not as_json:
        print_table(("seconds", "class", "probability"), rows)
        click.echo(f"Passes: {len(rows)}")


def _replay_site(
    path: Path, models: Path | None, start_epoch_s: float, csv_file: Path | None, as_json: bool
) -> None:
    from central_hub.fusion import fuse
    from passby.offline.site_replay import site_votes
    from roadside.site import load_site

    site = load_site(path)
    with progress("Listening") as report:
        votes = site_votes(site, models, start_epoch_s, report)
    vehicles = fuse(site, votes)
    silent = {node.id for node in site.nodes if node.sensors} - {vote.node for vote in votes}
    if votes and silent:
        names = ", ".join(sorted(silent))
        click.echo(f"Nothing was heard at {names}, so the count may be low.", err=True)
    if csv_file:
        from roadside.tables.writing import write_table

        listed = [(v.time.isoformat(), v.label, v.speed_kmh, v.direction) for v in vehicles]
        write_table(csv_file, ("time", "label", "speed_kmh", "direction"), listed)
    if as_json:
        for vehicle in vehicles:
            print(vehicle.model_dump_json())
        return
    rows = [
        (
            f"{vehicle.offset_s:.1f}",
            vehicle.label,
            _percent(vehicle.confidence),
            vehicle.speed_kmh and round(vehicle.speed_kmh),
            vehicle.direction,
            len(vehicle.nodes),
        )
        for vehicle in vehicles
    ]
    print_table(("seconds", "class", "confidence", "km/h", "direction", "nodes"), rows)
    click.echo(f"Vehicles: {len(rows)}")


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"
