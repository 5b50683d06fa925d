"""The lanes' distances from a pair, found from vehicles whose speeds are known."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

import numpy as np

from central_hub.counts.files.vehicle_columns import read_headings
from central_hub.counts.traffic import HEADINGS, KM_PER_UNIT, pack
from central_hub.reports.period import parse_zone
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.timeline import find_recordings
from passby.offline.feedback import QUIET, Feedback
from passby.offline.node_replay import dated_votes, given_channels, given_pair
from passby.offline.options import OptionError
from passby.offline.survey.store import is_survey, read_survey_from
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.tables.reading import read_table

# Speeds are measured as if at this distance. They are in proportion to it, so any would do.
TRIAL_LANES_M = (4.0, 4.0)
WITHIN_S = 3.0  # a time that was read from a watch
CLEARLY_NEARER_S = 1.5  # than any other vehicle, or it is not known which one was meant
_TIMES = ("offset_s", "time")
_SPEEDS = ("speed_kmh", "speed_mph")
_ONE_VEHICLE_SD = 0.07  # as a share of the speed, in simulated traffic


@dataclass(frozen=True)
class LaneCalibration:
    direction: str
    vehicles: int
    lane_m: float | None
    lane_sd_m: float | None


def calibrate(
    source: Path,
    known: Path,
    spacing_m: float | None,
    channel: int | None,
    start: datetime | None,
    time_zone: str | None,
    feedback: Feedback = QUIET,
) -> list[LaneCalibration]:
    """From a recording, a folder or a survey's file. The forward lane, then the backward one."""
    zone = parse_zone(time_zone or "UTC")
    rows, from_start = _read_known(known, zone)
    if is_survey(source):
        traffic = read_survey_from(source, TRIAL_LANES_M, start, zone)
        start_s = (traffic.extent() or (0.0,))[0]
        vehicles = traffic.vehicles
    elif spacing_m is None:
        raise OptionError("the pair's spacing", "is needed for a recording", "Give it, in metres")
    else:
        pair, numbers = given_pair(spacing_m, TRIAL_LANES_M), given_channels(channel, None)
        starts_s = [start.replace(tzinfo=start.tzinfo or zone).timestamp()] if start else []
        recordings = find_recordings([source], starts_s, numbers, zone, pair).recordings
        blocks = DatedBlocks(recordings, feedback.progress)
        votes = dated_votes(blocks, "calibration", None, feedback.warn)
        _, vehicles = pack(
            (v.time.timestamp(), v.label, v.direction, v.speed_kmh, False) for v in votes
        )
        start_s = blocks.origin_epoch_s
    ratios: list[list[float]] = [[], []]
    for time_s, speed_kmh, heading in rows:
        alike = vehicles[(vehicles["heading"] == heading) | (HEADINGS[heading] == "unknown")]
        apart_s = np.append(abs(alike["time_s"] - time_s - start_s * from_start), (np.inf, np.inf))
        nearest, second = np.argsort(apart_s)[:2]
        is_meant = apart_s[nearest] < min(WITHIN_S, apart_s[second] - CLEARLY_NEARER_S)
        if is_meant and (heard := alike[nearest])["speed_kmh"] > 0:
            ratios[heard["heading"]].append(speed_kmh / heard["speed_kmh"])
    if not any(ratios):
        cause = f"has no vehicle within {WITHIN_S:g} s of a lone pass that has a speed"
        raise UserError(known, cause, "Check its times and directions, and --time-zone")
    lanes = zip(HEADINGS, TRIAL_LANES_M, ratios, strict=False)
    return [_lane(direction, trial_m * np.array(own)) for direction, trial_m, own in lanes]


def _lane(direction: str, distances_m: Floats) -> LaneCalibration:
    if not (count := len(distances_m)):
        return LaneCalibration(direction, 0, None, None)
    lane_m = float(np.median(distances_m))
    # The deviation from the median, scaled to a standard one; then the median's standard error.
    sd_m = max(1.48 * float(np.median(abs(distances_m - lane_m))), _ONE_VEHICLE_SD * lane_m)
    return LaneCalibration(direction, count, round(lane_m, 2), round(1.25 * sd_m / count**0.5, 2))


def _read_known(path: Path, zone: tzinfo) -> tuple[list[tuple[float, float, int]], bool]:
    """Each vehicle's time, speed and heading; and whether the times are offsets."""
    table = read_table(path, [_TIMES, _SPEEDS])
    times_s = table.numbers("offset_s") if "offset_s" in table else table.times("time", zone)
    column = next(name for name in _SPEEDS if name in table)
    speeds_kmh = table.numbers(column) * KM_PER_UNIT["mph" if column == "speed_mph" else "kmh"]
    table.refuse(
        column, (speeds_kmh < 5) | (speeds_kmh > 250), "is not a vehicle's speed", "Correct it"
    )
    rows = zip(times_s.tolist(), speeds_kmh.tolist(), read_headings(table).tolist(), strict=True)
    return list(rows), "offset_s" in table
