from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passby.cli.report_output import give_out, output_options, period_options, refuse_to_overwrite
from passby.cli.terminal import PATH, TIME, progress

if TYPE_CHECKING:
    from central_hub.counts.traffic import ObservedTraffic
    from roadside.site.sensors import Channel

NOTEBOOK = Path("survey.db")


@click.command()
@click.argument("recordings", type=PATH, nargs=-1, metavar="[RECORDING... | SURVEY.db]")
@click.option(
    "--start",
    "starts",
    type=TIME,
    multiple=True,
    help="When a recording began, in --time-zone. Repeat it for each.",
)
@click.option("--device", help="The audio input.  [default: the system's]")
@click.option("--channel", type=click.IntRange(1), help="The microphone's channel.  [default: 1]")
@click.option("--geophone-channel", type=click.IntRange(1), help="The geophone's channel.")
@click.option("--model", type=PATH, help="A trained model.  [default: the starter model]")
@click.option("--duration", type=click.FloatRange(0, min_open=True), help="Seconds to listen.")
@click.option("--out", type=PATH, help=f"Where to keep a device's counts.  [default: {NOTEBOOK}]")
@period_options
@output_options
def command(
    recordings: tuple[Path, ...],
    starts: tuple[datetime, ...],
    device: str | None,
    channel: int | None,
    geophone_channel: int | None,
    model: Path | None,
    duration: float | None,
    out: Path | None,
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    as_json: bool,
    csv_file: Path | None,
    html_file: Path | None,
) -> None:
    """Count a street with one board and no broker, and report.

    With no recordings it listens to a device until Ctrl-C or --duration, keeps no sound, and
    carries on from its last run. Name the file that it keeps to get the report alone.

    \b
    Examples:
      passby survey --device "USB Audio" --html street.html
      passby survey am.wav pm.wav --start 2027-03-01T07:00 --start 2027-03-01T16:00
      passby survey survey.db --time-zone Europe/Berlin
    """
    from central_hub.reports.period import parse_period, parse_zone
    from central_hub.reports.report import Report

    kept = [path for path in recordings if path.suffix.lower() == NOTEBOOK.suffix]
    if recordings and (device or duration or out):
        raise click.UsageError("--device, --duration and --out are for listening, with no file.")
    if starts and (kept or not recordings):
        raise click.UsageError("--start dates recordings.")
    if kept and len(recordings) > 1:
        raise click.UsageError(f"Name {kept[0]} alone.")
    zone = parse_zone(time_zone or "UTC")
    period = parse_period(start, end, zone)
    sources = recordings or [out or NOTEBOOK]
    refuse_to_overwrite(sources, csv_file, html_file)
    numbers = _numbers(channel, geophone_channel)
    if kept:
        traffic = _read(kept[0])
    elif recordings:
        starts_epoch_s = [at.replace(tzinfo=at.tzinfo or zone).timestamp() for at in starts]
        traffic = _hear(recordings, starts_epoch_s, numbers, model)
    else:
        traffic = _listen(sources[0], device, numbers, model, duration)
    report = Report(sources[0].absolute().stem, traffic, zone, bin_minutes or 15, period)
    give_out(report, as_json, csv_file, html_file)


def _numbers(channel: int | None, geophone_channel: int | None) -> "Mapping[Channel, int]":
    if not geophone_channel:
        return {"microphone": channel or 1}
    if channel == geophone_channel:
        raise click.UsageError("The microphone and the geophone cannot share a channel.")
    free = 2 if geophone_channel == 1 else 1
    return {"microphone": channel or free, "geophone": geophone_channel}


def _hear(
    paths: tuple[Path, ...],
    starts_epoch_s: list[float],
    numbers: "Mapping[Channel, int]",
    model: Path | None,
) -> "ObservedTraffic":
    from edge_node.classification.voting import model_for
    from edge_node.recordings.timeline import channels_of, find_recordings
    from passby.offline.survey.recorded import survey_recordings

    takes = find_recordings(paths, starts_epoch_s, numbers)
    if not takes[0].start_epoch_s:
        click.echo(f"With no --start, {takes[0].path.name} is dated 1970-01-01.", err=True)
    with progress("Listening") as report:
        return survey_recordings(takes, model_for(model, channels_of(takes)), report)


def _listen(
    path: Path,
    device: str | None,
    numbers: "Mapping[Channel, int]",
    model: Path | None,
    duration_s: float | None,
) -> "ObservedTraffic":
    from edge_node.capture.audio import AudioInput
    from edge_node.classification.voting import model_for
    from passby.offline.survey.live import listen
    from passby.offline.survey.store import open_notebook, read_traffic
    from roadside.system.service import become_service, sole_copy

    if path.suffix.lower() != NOTEBOOK.suffix:
        raise click.UsageError(f"--out names a file that ends in {NOTEBOOK.suffix}.")
    stop = become_service()
    doing = "Adding to the survey" if path.exists() else "Starting a survey"
    with sole_copy(path.with_suffix(".lock"), f"the survey {path}"), open_notebook(path) as db:
        click.echo(f"{doing} in {path}. Ctrl-C ends it with a report.", err=True)
        listen(db, [AudioInput(device, numbers)], model_for(model, numbers), stop, duration_s)
        return read_traffic(db)


def _read(path: Path) -> "ObservedTraffic":
    from passby.offline.survey.store import open_notebook, read_traffic

    path.stat()  # opening would make it
    with open_notebook(path) as db:
        return read_traffic(db)
