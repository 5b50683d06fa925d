"""The functions of `import passby`. Each calls the same code as its command."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date, datetime
from functools import wraps
from inspect import Parameter, Signature, signature
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Literal, ParamSpec, TypeVar, Unpack, get_args

import numpy as np
from pydantic import ConfigDict, Field, InstanceOf, PositiveInt, ValidationError, validate_call

from central_hub.reports.period import parse_period, parse_zone
from central_hub.reports.report import Report
from central_hub.reports.study import Study
from central_hub.verification.comparison import Terms
from central_hub.verification.results import Tolerances, Verification
from edge_node.classification.features.paper import Window
from edge_node.classification.model import Model
from passby import results
from passby.api_options import (
    CountFileOptions,
    File,
    ReportOptions,
    StudyOptions,
    TrafficFileOptions,
    Units,
    choices_of,
    period_of,
)
from passby.offline import (
    arrays,
    calibration,
    clips,
    forecasting,
    node_replay,
    reporting,
    site_replay,
    training,
    verifying,
)
from passby.offline.feedback import QUIET, STRICT
from passby.offline.listed_vehicles import ReplayedVehicles
from passby.offline.options import BinMinutes, OptionError, Recipe, check_bin_minutes, parse_time
from passby.offline.survey.recorded import survey_files
from passby.offline.survey.store import is_survey, read_survey
from roadside.errors import UserError
from roadside.storage.database import explain

Files = File | Annotated[Sequence[File], Field(min_length=1)]
Array = InstanceOf[np.ndarray]
Replayed = InstanceOf[ReplayedVehicles[results.VehicleRow]]
Listed = Sequence[results.VehicleRow | results.VoteRow]
Percent = Annotated[float, Field(ge=0, le=100)]
_P = ParamSpec("_P")
_R = TypeVar("_R")


def _public(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Checks the arguments against their annotations, and makes every fault a `UserError`."""
    checked = validate_call(config=ConfigDict(defer_build=True, extra="forbid"))(function)

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return checked(*args, **kwargs)
        except OSError as error:
            raise UserError.from_os_error(error) from error
        except sqlite3.DatabaseError as error:
            raise explain("the database", error) from error
        except ValidationError as error:
            first, *others = error.errors()
            name = first["loc"][0] if first["loc"] else function.__name__
            if isinstance(name, int):  # it was given by position
                name = dict(enumerate(signature(call).parameters)).get(name, function.__name__)
            cause = "has a wrong type or value" if others else first["msg"]  # a union gives several
            raise OptionError(name, cause, f"See help(passby.{function.__name__})") from None

    call.__signature__ = _with_each_option(signature(function))  # type: ignore[attr-defined]
    return call


def _with_each_option(declared: Signature) -> Signature:
    """So that `help` and a notebook list what `**options` stands for."""
    parameters = dict(declared.parameters)
    if shared := parameters.pop("options", None):
        for name, hint in get_args(shared.annotation)[0].__annotations__.items():
            default = False if hint is bool else None
            parameters[name] = Parameter(
                name, Parameter.KEYWORD_ONLY, default=default, annotation=hint
            )
    return declared.replace(parameters=list(parameters.values()))


@_public
def detect(
    recording: File | Array | None = None,
    *,
    rate_hz: float | None = None,
    channel: PositiveInt | None = None,
    geophone: File | None = None,
    geophone_channel: PositiveInt | None = None,
    model: File | None = None,
    start: datetime | str | None = None,
    pair_m: float | None = None,
    lanes_m: tuple[float, float] | None = None,
) -> list[results.VoteRow]:
    """A vote for each pass in a file, a folder or an array, as `passby replay RECORDING`."""
    _check_rate(recording, rate_hz)
    pair = node_replay.given_pair(pair_m, lanes_m)
    options = channel, geophone_channel, _path(model), _time(start), pair
    time = node_replay.ReplayedTime()
    if not isinstance(recording, np.ndarray):
        path = _path(recording)
        votes = node_replay.recording_votes(path, _path(geophone), *options, time=time)
    elif geophone:
        raise OptionError("geophone", "cannot go with an array", "Use geophone_channel")
    else:
        votes = arrays.array_votes(recording, rate_hz, *options, time=time)
    rows = [results.VoteRow(**vars(vote)) for vote in votes]
    return ReplayedVehicles(rows, time.observed, spells=time.spells)


@_public
def replay(
    site_file: File, *, models: File | None = None, start: datetime | str | None = None
) -> list[results.VehicleRow]:
    """The vehicles in a site's recordings, as `passby replay SITE.toml`."""
    vehicles = site_replay.site_vehicles(Path(site_file), _path(models), _time(start))
    rows = (results.VehicleRow(**vars(vehicle)) for vehicle in vehicles)
    return ReplayedVehicles(
        rows, vehicles.observed, vehicles.classing, vehicles.spells, vehicles.resolutions
    )


@_public
def report(
    vehicles: Annotated[File | Replayed | Listed, Field(union_mode="left_to_right")],
    *,
    site: str | None = None,
    **options: Unpack[ReportOptions],
) -> results.TrafficReport:
    """As `passby report`, of a site file, a table, a centre's `site`, or a `replay` or `detect`."""
    source = fspath(vehicles) if isinstance(vehicles, str | PathLike) else vehicles
    binning = options.get("time_zone"), options.get("bin_minutes")
    study, choices = Study.of(options), choices_of(options, options.get("units"))
    made = reporting.make_report(source, *period_of(options), *binning, study, choices, site)
    return results.TrafficReport.of(made)


@_public
def survey(
    recordings: Files,
    *,
    starts: datetime | str | Sequence[datetime | str] = (),
    channel: PositiveInt | None = None,
    geophone_channel: PositiveInt | None = None,
    pair_m: float | None = None,
    lanes_m: tuple[float, float] | None = None,
    model: File | None = None,
    **options: Unpack[StudyOptions],
) -> results.TrafficReport:
    """As `passby survey RECORDING...`. `starts` is `--start`; `start` and `end` are the period."""
    check_bin_minutes(bin_minutes := options.get("bin_minutes"))
    paths, zone = _paths(recordings), parse_zone(options.get("time_zone") or "UTC")
    period = parse_period(*period_of(options), zone)
    listed = [starts] if isinstance(starts, datetime | str) else starts
    times = [parse_time(str(time)) for time in listed]
    if len(paths) == 1 and is_survey(paths[0]):
        traffic = read_survey(paths[0], node_replay.checked_lanes(lanes_m), times, zone)
    else:
        pair = node_replay.given_pair(pair_m, lanes_m)
        numbers = node_replay.given_channels(channel, geophone_channel, pair)
        traffic = survey_files(paths, times, numbers, _path(model), zone, pair=pair)
    made = Report(paths[0].absolute().stem, traffic, zone, bin_minutes, period, Study.of(options))
    return results.TrafficReport.of(made)


@_public
def calibrate(
    source: File,
    known: File,
    *,
    pair_m: float | None = None,
    channel: PositiveInt | None = None,
    start: datetime | str | None = None,
    time_zone: str | None = None,
) -> list[results.LaneRow]:
    """A pair's forward and backward lane, from vehicles of known speed, as `passby calibrate`."""
    lanes = calibration.calibrate(
        Path(source), Path(known), pair_m, channel, _time(start), time_zone
    )
    return [results.LaneRow(**asdict(lane)) for lane in lanes]


@_public
def verify(
    source: File,
    reference: File | None = None,
    *,
    start: datetime | str | None = None,
    time_zone: str | None = None,
    clock_ahead: Annotated[float, Field(ge=-3e9, le=3e9)] | None = None,
    bin_minutes: PositiveInt | None = None,
    count_error: Percent = 5,
    found: Percent = 90,
    classed: Percent = 90,
    direction: Percent = 95,
    groups: bool = False,
    html: File | None = None,
    title: str | None = None,
    place: str | None = None,
    channel: PositiveInt | None = None,
    geophone_channel: PositiveInt | None = None,
    pair_m: float | None = None,
    lanes_m: tuple[float, float] | None = None,
    model: File | None = None,
    models: File | None = None,
    units: Units | None = None,
    **options: Unpack[TrafficFileOptions],
) -> Verification:
    """Compare a recording or a site with a tally or another counter, as `passby verify`."""
    tolerances = Tolerances(count_error / 100, found / 100, classed / 100, direction / 100)
    sensors = channel, geophone_channel, _path(model), pair_m, lanes_m, _path(models)
    return verifying.verify(
        Path(source),
        _path(reference),
        Terms(tolerances, groups, bin_minutes, clock_ahead),
        _time(start),
        time_zone,
        verifying.ReplayOptions(*sensors),
        choices_of(options, units),
        verifying.PageOptions(_path(html), title, place),
    )


@_public
def train(
    sources: Files,
    *,
    out: File,
    labels: File | None = None,
    channel: PositiveInt | None = None,
    geophone_channel: PositiveInt | None = None,
    recipe: Recipe = "default",
    window: Window | None = None,
    variance: Annotated[float, Field(ge=0.5, le=1)] | None = None,
    bank_bins: Annotated[int, Field(ge=2, le=10)] | None = None,
    skip_unreadable: bool = False,
) -> list[results.ModelRow]:
    """Write a model from labelled clips or a tally, or one for each node, as `passby train`."""
    paper = {"window": window, "variance": variance, "bank_bins": bank_bins}
    feedback = QUIET if skip_unreadable or labels else STRICT
    saved = training.train(
        _paths(sources),
        Path(out),
        _path(labels),
        recipe,
        paper,
        feedback,
        channel,
        geophone_channel,
    )
    summaries = (model.summary() for model in saved)
    return [results.ModelRow(**(row.get("validation", {}) | row)) for row in summaries]


@_public
def classify(
    sources: Files | Array,
    *,
    rate_hz: float | None = None,
    model: File | None = None,
    skip_unreadable: bool = False,
) -> list[results.ClipRow]:
    """The class of each clip, as `passby classify`. An array is one clip."""
    _check_rate(sources, rate_hz)
    if isinstance(sources, np.ndarray):
        prediction = arrays.classify_array(sources, rate_hz, _path(model))
        return [results.ClipRow(path=None, **asdict(prediction))]
    listed, feedback = clips.list_clips(_paths(sources)), QUIET if skip_unreadable else STRICT
    predictions = clips.classify_clips(listed, Model(_path(model)), feedback)
    return [results.ClipRow(path=clip.path, **asdict(each)) for clip, each in predictions]


@_public
def forecast(
    files: Files,
    *,
    bin_minutes: BinMinutes | None = None,
    steps: PositiveInt | None = None,
    backtest: date | str | None = None,
    recipe: Literal["default", "paper"] = "default",
    **options: Unpack[CountFileOptions],
) -> list[results.ForecastRow]:
    """Forecast the flow from count files or a site file, as `passby forecast`."""
    history = forecasting.CountHistory(_paths(files), choices_of(options), bin_minutes)
    forecasts = history.forecast(recipe, steps, _time(backtest))
    return [results.ForecastRow(**row) for row in history.rows(forecasts)]


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else list(map(Path, files))


def _check_rate(source: object, rate_hz: float | None) -> None:
    if isinstance(source, np.ndarray) == (rate_hz is None):
        raise OptionError("rate_hz", "is needed for an array, and only then", "Add or remove it")


def _time(time: date | str | None) -> datetime | None:
    return None if time is None else parse_time(str(time))
