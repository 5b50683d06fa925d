from datetime import datetime
from pathlib import Path
from typing import Any

import click

from passby.cli.options import (
    PATH,
    TIME,
    channel_options,
    json_option,
    lanes_option,
    model_option,
    pair_option,
)
from passby.cli.terminal import percent, print_table, progress_bar, vehicle_cells


@click.command()
@click.argument("recording", type=PATH, required=False, metavar="[RECORDING | FOLDER | SITE.toml]")
@channel_options
@click.option("--geophone", type=PATH, help="A geophone's recording that starts with RECORDING.")
@pair_option
@lanes_option
@model_option
@click.option("--models", type=PATH, help="For a site: the folder with each node's model.")
@click.option("--start", type=TIME, help="When recording began.  [default: 1970-01-01]")
@click.option("--csv", "csv_file", type=PATH, help="For a site: save a list for `passby report`.")
@json_option
def command(
    recording: Path | None,
    models: Path | None,
    csv_file: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find and classify the vehicles in recordings.

    One node's recording, or a folder from `passby record`, gives its votes.
    A site file gives the vehicles that the hub would fuse from all its nodes' recordings.

    \b
    Examples:
      passby replay street.wav
      passby replay stereo.wav --pair 0.3 --lanes 4.2 7.6
      passby replay n1.wav --geophone-channel 2 --model n1.onnx --json
      passby replay site.toml --models models
    """
    if recording and recording.suffix.lower() == ".toml":
        start = options.pop("start")
        if any(options.values()):
            raise click.UsageError("A site file names its own recordings; it takes --models.")
        _replay_site(recording, models, start, csv_file, as_json)
        return
    if models or csv_file:
        raise click.UsageError("--models and --csv go with a site file.")

    from passby.offline.node_replay import given_pair, recording_votes

    pair = given_pair(options.pop("pair_m"), options.pop("lanes_m"))
    rows = []
    with progress_bar("Listening", hidden=as_json) as feedback:
        for vote in recording_votes(recording, pair=pair, feedback=feedback, **options):
            if as_json:
                print(vote.model_dump_json())
            else:
                probability = vote.probabilities.get(vote.label)
                speed = "" if vote.speed_kmh is None else f"{vote.speed_kmh:.0f}"
                motion = (speed, vote.direction or "") if pair else ()
                rows.append((f"{vote.offset_s:.1f}", vote.label, percent(probability), *motion))
    if not as_json:
        more = ("km/h", "direction") if pair else ()
        print_table(("seconds", "class", "probability", *more), rows)
        click.echo(f"Passes: {len(rows)}")


def _replay_site(
    path: Path, models: Path | None, start: datetime | None, csv_file: Path | None, as_json: bool
) -> None:
    from passby.offline.report_files import check_files
    from passby.offline.site_replay import site_vehicles

    check_files([path], {"csv": csv_file} if csv_file else {})
    with progress_bar("Listening") as feedback:
        vehicles = site_vehicles(path, models, start, feedback)
    if csv_file:
        from passby.offline.listed_vehicles import traffic_of
        from passby.offline.report_files import write_vehicles
        from roadside.site import load_site

        write_vehicles(csv_file, traffic_of(vehicles), load_site(path).time_zone)
    if as_json:
        for vehicle in vehicles:
            print(vehicle.model_dump_json())
        return
    rows = [(f"{vehicle.offset_s:.1f}", *vehicle_cells(vehicle)) for vehicle in vehicles]
    print_table(("seconds", "class", "confidence", "km/h", "direction", "nodes"), rows)
    click.echo(f"Vehicles: {len(rows)}")
