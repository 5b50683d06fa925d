"""A survey of recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from central_hub.counts.interruptions import Uncounted, moved
from central_hub.counts.pair_notes import named_lanes, with_pair_notes
from central_hub.counts.resolution import ONE_BOARD
from central_hub.counts.traffic import ObservedTraffic
from edge_node.classification.model import Model
from edge_node.detection.queues import QueueFinder
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.timeline import UNDATED, find_recordings
from passby.offline.classing import classing_of
from passby.offline.feedback import QUIET, Feedback
from passby.offline.file_uses import (
    choices_made,
    file_uses,
    observed_time,
    problems_met,
    require_one_used,
)
from passby.offline.node_replay import dated_votes
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair


def survey_files(
    paths: Sequence[Path],
    starts: Sequence[datetime],
    numbers: Mapping[Channel, int],
    model_file: Path | None,
    zone: tzinfo = UTC,
    feedback: Feedback = QUIET,
    pair: Pair | None = None,
) -> ObservedTraffic:
    """`zone` is that of each start, and each file's date, that gives none."""
    starts_epoch_s = [at.replace(tzinfo=at.tzinfo or zone).timestamp() for at in starts]
    timeline = find_recordings(paths, starts_epoch_s, numbers, zone, pair)
    blocks, first = DatedBlocks(timeline.recordings, feedback.progress), timeline.recordings[0]
    pair_faults: list[UserError] = []
    finder = QueueFinder()
    votes = dated_votes(blocks, "survey", model_file, pair_faults.append, finder)
    rows = [(v.time.timestamp(), v.label, v.direction, v.speed_kmh, False) for v in votes]
    spells = moved(finder.take(), blocks.origin_epoch_s)
    files = file_uses(timeline, blocks)
    require_one_used(files)
    problems = problems_met(files) + pair_faults
    if first.dated_by == UNDATED:
        problems.insert(
            0, UserError(files[0].path, "is dated 1970-01-01", "Give --start to date it")
        )
    if not rows and not spells:
        problems.append(UserError("the recordings", "hold no vehicle", "Listen to one, to check"))
    for problem in problems:
        feedback.warn(problem)
    notes = choices_made(files, "If that is wrong, give --time-zone or --start") + problems
    traffic = replace(
        ObservedTraffic.of(rows, observed_time(blocks)),
        files=tuple(map(asdict, files)),
        classing=classing_of(Model(model_file)),
        resolutions=[ONE_BOARD],
    )
    traffic = traffic.as_counted(Uncounted.of(spells)).noting(*map(str, notes))
    return with_pair_notes(traffic, named_lanes(pair.lanes_m)) if pair else traffic
