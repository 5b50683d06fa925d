"""What became of each file that a user gave: how it was dated, or why it was not used."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from central_hub.counts.coverage import Intervals, merge_intervals
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.timeline import (
    FOLLOWS,
    GIVEN,
    PRECEDES,
    UNDATED,
    DatedRecording,
    Timeline,
)
from roadside.errors import UserError

MISSING_S = 2.0  # less than this is the padding of a codec, or the last block of a file
MOST_NAMES = 20  # in one note
_CHECK = "If that is wrong, give --start"


@dataclass(frozen=True)
class FileUse:
    """docs/survey.md describes the fields."""

    path: str
    used: bool
    problem: str | None = None
    remedy: str | None = None
    start: datetime | None = None
    duration_s: float | None = None
    observed_s: float | None = None
    channel: int | None = None
    channel_found: bool = False
    dated_by: str | None = None
    time_zone: str | None = None
    time_zone_assumed: bool = False
    clock_correction_s: float = 0.0
    triggered: bool = False


def file_uses(timeline: Timeline, blocks: DatedBlocks) -> list[FileUse]:
    """Once all the blocks have been read."""
    unused = [
        FileUse(_printable(each.subject), False, _printable(each.cause), each.remedy)
        for each in timeline.unused
    ]
    return [_use_of(dated, blocks) for dated in timeline.recordings] + unused


def require_one_used(uses: Sequence[FileUse]) -> None:
    if not any(use.used for use in uses):
        raise UserError(uses[0].path, uses[0].problem or "", uses[0].remedy or "")


def observed_time(blocks: DatedBlocks) -> Intervals:
    """When any sensor worked, in epoch seconds. Once all the blocks have been read."""
    return merge_intervals(
        [
            (dated.start_epoch_s + start_s, dated.start_epoch_s + end_s)
            for dated, coverage in blocks.coverage.items()
            for channel in dated.numbers
            for start_s, end_s in coverage.observed(channel)
        ]
    )


def _use_of(dated: DatedRecording, blocks: DatedBlocks) -> FileUse:
    channel, number = next(iter(dated.numbers.items()))
    coverage = blocks.coverage[dated]
    observed_s = {
        name: sum(end_s - start_s for start_s, end_s in coverage.observed(name))
        for name in dated.numbers
    }
    missing_s, fault = dated.duration_s - observed_s[channel], blocks.faults.get(dated)
    if not fault and not observed_s[channel]:
        cause = f"channel {number} is a flat line, or only faint hiss"
        fault = UserError(dated.path, cause, f"Check the {channel}, and the channel")
    elif not fault and missing_s > MISSING_S:
        cause = f"channel {number} is dead or missing for {missing_s:.0f} s"
        fault = UserError(dated.path, cause, f"Check the {channel} and the card")
    return FileUse(
        path=_printable(dated.path),
        used=any(observed_s.values()),
        problem=fault.cause if fault else None,
        remedy=fault.remedy if fault else None,
        start=datetime.fromtimestamp(round(dated.start_epoch_s, 3), UTC),
        duration_s=round(dated.duration_s, 3),
        observed_s=round(max(observed_s.values()), 3),
        channel=number,
        channel_found=dated.channel_found,
        dated_by=None if dated.dated_by == UNDATED else dated.dated_by,
        time_zone=dated.zone,
        time_zone_assumed=dated.zone_assumed,
        clock_correction_s=round(dated.correction_s, 3),
        triggered=dated.triggered,
    )


def choices_made(uses: Sequence[FileUse], zone_remedy: str = _CHECK) -> list[UserError]:
    """How the files were dated and read. Those that were treated alike share a note."""
    paths: dict[tuple[str, str], list[str]] = defaultdict(list)
    for use in uses:
        for words in _choices(use, zone_remedy) if use.used else ():
            paths[words].append(use.path)
    return [UserError(_span(alike), *words) for words, alike in paths.items()]


def problems_met(uses: Sequence[FileUse]) -> list[UserError]:
    """Names every file that was not used, or not used whole."""
    paths: dict[tuple[str, str], list[str]] = defaultdict(list)
    for use in uses:
        if use.problem:
            paths[use.problem, use.remedy or ""].append(use.path)
    return [
        UserError(", ".join(alike[first : first + MOST_NAMES]), *words)
        for words, alike in paths.items()
        for first in range(0, len(alike), MOST_NAMES)
    ]


def _choices(use: FileUse, zone_remedy: str) -> Iterator[tuple[str, str]]:
    if use.dated_by in (FOLLOWS, PRECEDES):
        yield f"has no date of its own, so it is joined to {use.dated_by}", _CHECK
    elif use.dated_by and use.dated_by != GIVEN:
        zone = f"{use.time_zone} (assumed)" if use.time_zone_assumed else use.time_zone
        how = f"is dated by {use.dated_by}, in {zone}"
        if shift_s := round(use.clock_correction_s):
            way = "later" if shift_s > 0 else "earlier"
            yield f"{how}, and moved {timedelta(seconds=abs(shift_s))} {way}", "--start did that"
        else:
            yield how, zone_remedy if use.time_zone_assumed else _CHECK
    if use.channel_found:
        cause = f"has a dead channel, so channel {use.channel} is used"
        yield cause, "If that is wrong, give --channel"
    if use.triggered:
        yield "has its quiet spells put back", "A vehicle too quiet for the trigger is missed"


def _span(paths: Sequence[str]) -> str:
    return paths[0] if len(paths) == 1 else f"each of {len(paths)} files, {paths[0]} to {paths[-1]}"


def _printable(path: object) -> str:
    """A card may hold names that are not UTF-8."""
    return os.fsencode(str(path)).decode(errors="replace")
