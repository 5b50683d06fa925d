"""A user's recordings laid out in time, with gaps between them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from edge_node.detection.channel_stream import GAP_S
from edge_node.recordings.card import CardFile, drop_repeats, read_card
from edge_node.recordings.files import NAME
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair

# Starts are typed to the minute, so one file may seem to run this far into the next.
OVERLAP_S = 60.0
YEAR_S = 365 * 86400
GIVEN, FOLLOWS, PRECEDES, UNDATED = "--start", "the file before it", "the file after it", "nothing"


@dataclass(frozen=True)
class DatedRecording:
    path: Path
    numbers: Mapping[Channel, int] = field(hash=False)
    start_epoch_s: float
    duration_s: float
    dated_by: str = UNDATED
    zone: str | None = None  # that of the file's own date
    zone_assumed: bool = False
    correction_s: float = 0.0  # what `--start` added to the file's own date
    triggered: bool = False
    seekable: bool = False
    stretch: float = 1.0  # its true length, over its length at the rate in its header
    channel_found: bool = False  # the microphone's usual channel was dead
    pair: Pair | None = None

    @property
    def end_epoch_s(self) -> float:
        return self.start_epoch_s + self.duration_s


@dataclass(frozen=True)
class Timeline:
    recordings: list[DatedRecording]  # in order of time, and at least one
    unused: list[UserError]  # the subject of each is a file


def find_recordings(
    paths: Sequence[Path],
    starts_epoch_s: Sequence[float] = (),
    numbers: Mapping[Channel, int] | None = None,
    zone: tzinfo | None = UTC,
    pair: Pair | None = None,
) -> Timeline:
    """Date each file by its start in the list, else by its own date, else as following the last.

    A folder takes one start, for its first file, unless there are more starts than paths.
    `numbers` applies to files not named by `record`. `zone` is for dates that give none, and None
    is the computer's.
    """
    files = read_card(paths, numbers or {}, pair)
    one_each = len(starts_epoch_s) > len(paths)
    arguments = [list(group) for _, group in groupby(files, attrgetter("argument"))]
    for group in arguments if len(starts_epoch_s) > 1 else [files]:
        drop_repeats(group)
    arguments = [_in_recorded_order(group, zone) for group in arguments]
    sounds = [file for group in arguments for file in group]
    if len(starts_epoch_s) > len(sounds):
        cause = f"is given {len(starts_epoch_s)} times for {len(sounds)} recording(s)"
        raise UserError("--start", cause, "Give it once for each, in the same order")
    if len(starts_epoch_s) == len(paths) and not all(arguments):
        raise next(file.fault for file in files if file.fault and not arguments[file.argument])
    firsts = sounds if one_each else [group[0] for group in arguments if group]
    dated = _date(sounds, dict(zip(firsts, starts_epoch_s, strict=False)), zone)
    _drop_unset_clocks(dated)
    if not (used := [replace(one, pair=pair) for file, one in dated.items() if not file.fault]):
        raise next(file.fault for file in sounds + files if file.fault)
    return Timeline(_in_order(used), [file.fault for file in files if file.fault])


def _in_recorded_order(files: list[CardFile], zone: tzinfo | None) -> list[CardFile]:
    """Those that take up time: by date if all have one, and else as they are, by name."""
    sounds = [file for file in files if file.lost or not file.fault]
    times_s = {file: _in_zone(file.stamp.time, zone).timestamp() for file in sounds if file.stamp}
    if times_s and all(file in times_s or file.lost for file in sounds):
        return sorted(sounds, key=lambda file: times_s.get(file, float("inf")))
    return sounds


def _date(
    files: list[CardFile], starts: Mapping[CardFile, float], zone: tzinfo | None
) -> dict[CardFile, DatedRecording]:
    zone = _clock_zone(files, zone)
    dated: dict[CardFile, DatedRecording] = {}
    before: CardFile | None = None
    correction_s = 0.0  # a start given for a dated file corrects the recorder's clock
    for file in files:
        one = DatedRecording(file.path, file.numbers, 0.0, file.duration_s)
        one = replace(one, triggered=file.triggered, seekable=file.seekable)
        one = replace(one, channel_found=file.channel_found, stretch=file.stretch)
        if file.lost and not file.duration_s and before:
            one = replace(one, duration_s=_length_by_size(file.path, dated[before]))
        if file.stamp and (file in starts or not (before and _is_next_part(file, before))):
            time = _in_zone(file.stamp.time, zone)
            if file in starts:
                correction_s = starts[file] - time.timestamp()
            one = replace(
                one,
                start_epoch_s=time.timestamp() + correction_s,
                dated_by=file.stamp.source,
                zone=str(time.tzinfo),
                zone_assumed=not file.stamp.time.tzinfo,
                correction_s=correction_s,
            )
        elif file in starts:
            one = replace(one, start_epoch_s=starts[file], dated_by=GIVEN)
        elif before:
            dated_by = UNDATED if dated[before].dated_by == UNDATED else FOLLOWS
            one = replace(one, start_epoch_s=dated[before].end_epoch_s, dated_by=dated_by)
        dated[file], before = one, file
    undated = [file for file in files if dated[file].dated_by == UNDATED]
    if undated and len(undated) < len(files):
        first_s = min(dated[file].start_epoch_s for file in files[len(undated) :])
        shift_s = first_s - dated[undated[-1]].end_epoch_s
        for file in undated:
            start_s = dated[file].start_epoch_s + shift_s
            dated[file] = replace(dated[file], start_epoch_s=start_s, dated_by=PRECEDES)
    return dated


def _in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    if time.tzinfo:
        return time
    return time.replace(tzinfo=zone) if zone else time.astimezone()


def _clock_zone(files: list[CardFile], zone: tzinfo | None) -> tzinfo | None:
    """A recorder that dated a file in the hour skipped in spring has kept its first offset."""
    local = [file.stamp.time for file in files if file.stamp and not file.stamp.time.tzinfo]
    for time in local:
        shown = _in_zone(time, zone).astimezone(UTC).astimezone(zone)
        if shown.replace(tzinfo=None) != time:
            return timezone(_in_zone(min(local), zone).utcoffset() or timedelta())
    return zone


def _is_next_part(file: CardFile, before: CardFile) -> bool:
    """A take that was split may give its own date to every part."""
    names = {re.sub(r"[-_ ]?\d+", "", str(each.path)) for each in (file, before)}
    beside = file.path.parent == before.path.parent and file.path != before.path
    # A part's number may have been read as milliseconds.
    times = {each.stamp and each.stamp.time.replace(microsecond=0) for each in (file, before)}
    return beside and len(names) == len(times) == 1 and not NAME.fullmatch(file.path.name)


def _length_by_size(path: Path, before: DatedRecording) -> float:
    try:
        return before.duration_s * path.stat().st_size / max(1, before.path.stat().st_size)
    except OSError:
        return 0.0


def _drop_unset_clocks(dated: Mapping[CardFile, DatedRecording]) -> None:
    """A recorder that loses power starts again from 1970."""
    if any(one.start_epoch_s > 30 * YEAR_S for one in dated.values()):
        for file, one in dated.items():
            if one.start_epoch_s < YEAR_S and not file.fault:
                cause = "is dated 1970, so the recorder's clock was not set"
                file.fault = UserError(file.path, cause, "Name it apart, with its own --start")


def _in_order(recordings: list[DatedRecording]) -> list[DatedRecording]:
    ordered: list[DatedRecording] = []
    last: dict[Channel, DatedRecording] = {}
    for dated in sorted(recordings, key=attrgetter("start_epoch_s")):
        for before in [last[channel] for channel in dated.numbers if channel in last]:
            overlap_s = before.end_epoch_s - dated.start_epoch_s
            if overlap_s > min(OVERLAP_S, before.duration_s / 2):
                cause = f"starts {overlap_s:.0f} s before {before.path} ends"
                remedy = "Check each --start, and name one recorder's files, each once"
                raise UserError(dated.path, cause, remedy)
            if overlap_s > GAP_S / 2:
                dated = replace(dated, start_epoch_s=before.end_epoch_s)
        last.update(dict.fromkeys(dated.numbers, dated))
        ordered.append(dated)
    return ordered
