from datetime import datetime
from pathlib import Path

import click

from passby.cli.options import PATH, TIME, json_option, pair_option
from passby.cli.terminal import print_json, print_table, progress_bar


@click.command()
@click.argument("source", type=PATH, metavar="RECORDING | SURVEY.db")
@click.argument("known", type=PATH, metavar="KNOWN.csv")
@pair_option
@click.option("--channel", type=click.IntRange(1), help="The first microphone's.  [default: 1]")
@click.option("--start", type=TIME, help="When recording began, if its file does not say.")
@click.option("--time-zone", help="Of times that give none.  [default: UTC]")
@json_option
def command(
    source: Path,
    known: Path,
    pair_m: float | None,
    channel: int | None,
    start: datetime | None,
    time_zone: str | None,
    as_json: bool,
) -> None:
    """Find a pair's lane distances from vehicles of known speed.

    KNOWN.csv has time or offset_s, speed_kmh or speed_mph, and optionally direction.

    \b
    Example:
      passby calibrate street.wav known.csv --pair 0.3
    """
    from dataclasses import asdict

    from passby.offline.calibration import calibrate

    with progress_bar("Listening", hidden=as_json) as feedback:
        lanes = calibrate(source, known, pair_m, channel, start, time_zone, feedback)
    if as_json:
        for lane in lanes:
            print_json(asdict(lane))
        return
    rows = [
        (
            lane.direction,
            str(lane.vehicles),
            f"{lane.lane_m:.2f} ± {lane.lane_sd_m:.2f}" if lane.lane_m else "",
        )
        for lane in lanes
    ]
    print_table(("lane", "vehicles", "metres"), rows)
    forward, backward = (lane.lane_m or f"{lane.direction.upper()}_M" for lane in lanes)
    click.echo(f"Use --lanes {forward} {backward}, or lanes_m = [{forward}, {backward}].")
    if not all(lane.lane_m for lane in lanes):
        click.echo("For the lane with no known vehicle, keep the distance that you measured.")
