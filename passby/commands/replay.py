from pathlib import Path

import click

from passby.terminal import PATH, json_option, print_table, progress


@click.command()
@click.argument("recording", type=PATH, required=False, metavar="[RECORDING | SITE.toml]")
@click.option("--channel", type=click.IntRange(1), help="The microphone's channel.  [default: 1]")
@click.option("--geophone", type=PATH, help="A geophone's recording that starts with RECORDING.")
@click.option("--geophone-channel", type=click.IntRange(1), help="The geophone's channel.")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@click.option("--models", type=PATH, help="For a site: the folder with each node's model.")
@click.option("--start", metavar="TIME", help="When recording began.  [default: 1970-01-01]")
@json_option
def command(
    recording: Path | None,
    channel: int | None,
    geophone: Path | None,
    geophone_channel: int | None,
    model: Path | None,
    models: Path | None,
    start: str | None,
    as_json: bool,
) -> None:
    """Find and classify the vehicles in recordings.

    One node's recording gives its votes. A site file gives the vehicles that the hub would
    fuse from all its nodes' recordings.

    \b
    Examples:
      passby replay street.wav
      passby replay n1.wav --geophone-channel 2 --model n1.onnx --json
      passby replay site.toml --models models
    """
    start_epoch_s = _epoch_s(start)
    if recording and recording.suffix.lower() == ".toml":
        if channel or geophone or geophone_channel or model:
            raise click.UsageError("A site file names its own recordings; it takes --models.")
        _replay_site(recording, models, start_epoch_s, as_json)
        return
    if models:
        raise click.UsageError("--models goes with a site file; a recording takes --model.")
    if not (ground := geophone or (recording if geophone_channel else None)) and not recording:
        raise click.UsageError("Name a recording, a --geophone recording or a site file.")

    from edge_node.replay import replay_votes
    from edge_node.voting import model_for
    from roadside.site import Node
    from roadside.site.sensors import Sensor

    geophone_sensor = Sensor(file=ground, channel=geophone_channel or 1) if ground else None
    # With the geophone on the first channel, the microphone is on the second, if there is one.
    taken = geophone_sensor and ground == recording and geophone_sensor.channel == (channel or 1)
    if taken and channel:
        raise click.UsageError("The microphone and the geophone cannot share a channel.")
    if taken and recording:
        from edge_node.recording import Recording

        with Recording(recording) as opened:
            recording, channel = (recording, 2) if opened.channel_count > 1 else (None, None)
    microphone = Sensor(file=recording, channel=channel or 1) if recording else None
    node = Node(id="replay", microphone=microphone, geophone=geophone_sensor, model=model)
    if as_json:
        for vote in replay_votes(node, model_for(node), start_epoch_s):
            print(vote.model_dump_json())
        return
    with progress("Listening") as report:
        rows = [
            (f"{vote.offset_s:.1f}", vote.label, _percent(vote.probabilities.get(vote.label)))
            for vote in replay_votes(node, model_for(node), start_epoch_s, report)
        ]
    print_table(("seconds", "class", "probability"), rows)
    click.echo(f"{len(rows)} passes")


def _replay_site(path: Path, models: Path | None, start_epoch_s: float, as_json: bool) -> None:
    from central_hub.fusion import fuse
    from passby.site_replay import site_votes
    from roadside.site import load_site

    site = load_site(path)
    with progress("Listening") as report:
        vehicles = fuse(site, site_votes(site, models, start_epoch_s, report))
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
    click.echo(f"{len(rows)} vehicles")


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"


def _epoch_s(start: str | None) -> float:
    from datetime import datetime

    try:
        return datetime.fromisoformat(start).timestamp() if start else 0.0
    except ValueError as error:
        raise click.UsageError(f"--start {start!r} is not like 2027-01-31T08:00+01:00.") from error
