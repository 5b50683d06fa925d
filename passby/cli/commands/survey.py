from datetime import datetime
from pathlib import Path
from typing import Any

import click

from passby.cli import report_output
from passby.cli.options import (
    PATH,
    POSITIVE,
    TIME,
    channel_options,
    lanes_option,
    model_option,
    option,
    pair_option,
)
from passby.cli.terminal import progress_bar
from passby.offline.options import check_bin_minutes

SURVEY_FILE = Path("survey.db")
_REPORT_S = 300.0  # allowed after Ctrl-C, for a long survey's report on a small board


@click.command()
@click.argument("recordings", type=PATH, nargs=-1, metavar="[RECORDING... | SURVEY.db]")
@option("--start starts", TIME, (), "When each recording began, in --time-zone.", multiple=True)
@click.option("--device", help="The audio input.  [default: the system's]")
@channel_options
@pair_option
@lanes_option
@model_option
@click.option("--duration", type=POSITIVE, help="Seconds to listen.")
@click.option("--out", type=PATH, help=f"File for a device's counts.  [default: {SURVEY_FILE}]")
@report_output.period_options
@report_output.output_options
def command(
    recordings: tuple[Path, ...],
    starts: tuple[datetime, ...],
    device: str | None,
    channel: int | None,
    geophone_channel: int | None,
    pair_m: float | None,
    lanes_m: tuple[float, float] | None,
    model: Path | None,
    duration: float | None,
    out: Path | None,
    start: str | None,
    end: str | None,
    time_zone: str | None,
    bin_minutes: int | None,
    **outputs: Any,
) -> None:
    """Count a street with one board and no broker.

    With no recordings it listens to a device until Ctrl-C or --duration, keeps no sound, and
    adds to the counts of its last run. Name that .db file to get only the report.

    \b
    Examples:
      passby survey --device "USB Audio" --html street.html
      passby survey --device "USB Audio" --pair 0.3 --lanes 4.2 7.6
      passby survey am.wav pm.wav --start 2027-03-01T07:00 --start 2027-03-01T16:00
      passby survey survey.db --time-zone Europe/Berlin
    """
    from central_hub.reports.period import parse_period, parse_zone
    from central_hub.reports.report import Report
    from central_hub.reports.study import Study
    from passby.offline.node_replay import (
        channel_numbers,
        checked_lanes,
        given_channels,
        given_pair,
    )
    from passby.offline.survey import live, recorded, store
    from roadside.system.service import become_service

    stores = list(filter(store.is_survey, recordings))
    if recordings and (device or duration or out):
        raise click.UsageError("--device, --duration and --out are for listening, with no file.")
    if starts and not recordings:
        raise click.UsageError("--start is only for recordings, or a survey's file.")
    if stores and len(recordings) > 1:
        raise click.UsageError(f"Name {stores[0]} alone.")
    if out and not store.is_survey(out):
        raise click.UsageError(f"--out names a file that ends in {SURVEY_FILE.suffix}.")
    check_bin_minutes(bin_minutes)
    zone = parse_zone(time_zone or "UTC")
    period = parse_period(start, end, zone)
    sources = recordings or [out or SURVEY_FILE]
    report_output.check_outputs(sources, outputs)
    study = Study.of(outputs)
    pair = None if stores else given_pair(pair_m, lanes_m)
    numbers = channel_numbers(channel, geophone_channel, pair)
    if stores:
        traffic = store.read_survey(stores[0], checked_lanes(lanes_m), starts, zone)
    elif recordings:
        given = given_channels(channel, geophone_channel, pair)
        with progress_bar("Listening") as feedback:
            traffic = recorded.survey_files(recordings, starts, given, model, zone, feedback, pair)
    else:
        stop = become_service(_REPORT_S)
        traffic = live.survey_device(sources[0], device, numbers, model, stop, duration, pair)
    report = Report(sources[0].absolute().stem, traffic, zone, bin_minutes, period, study)
    report_output.write_report(report, outputs)
