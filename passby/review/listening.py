"""One run through a recording: what is worth reviewing, and the level of every second."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from central_hub.counts.coverage import Intervals
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from edge_node.detection.site_profile import sigmoid
from edge_node.detection.spectra import SILENCE
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.timeline import Timeline
from passby.offline.feedback import Feedback
from passby.offline.file_uses import file_uses, observed_time, problems_met, require_one_used
from passby.offline.node_replay import NODE_ID, votes_on
from roadside.arrays import Floats

# A rejected candidate is shown if the gate's logit is no further than this under its threshold.
# That is odds of 1 in 50. Less likely ones would only lengthen a review.
DOUBTFUL_MARGIN = -4.0
_NO_CLASS = 0.5  # stands for the probability of the class `unknown`


class Mark(NamedTuple):
    """A pass, or a sound that was nearly counted as one."""

    time_s: float  # from the start of the recording
    label: str | None  # None if it was not counted
    certainty: float  # that passby was right, 0 to 1. It only orders them: it is not calibrated


@dataclass(frozen=True)
class Listened:
    marks: list[Mark]  # in order of time
    levels_db: Floats  # of each second; NaN where there is no sound
    observed: Intervals  # in seconds from the start


def listen(timeline: Timeline, model: Model, feedback: Feedback) -> Listened:
    blocks, gate = DatedBlocks(timeline.recordings, feedback.progress), load_gate(model)
    end_s = max(dated.end_epoch_s for dated in timeline.recordings) - blocks.origin_epoch_s
    levels_db, margins = np.full(math.ceil(end_s), np.nan), dict[float, float]()

    def take_margins() -> None:
        while gate.scored:
            scored = gate.scored.popleft()
            margins[scored.time_s] = gate.rule.logit(scored) if gate.rule else scored.margin

    def measured() -> Iterator[Block]:
        for block in blocks:
            if block.channel == blocks.channels[0]:
                _add_levels(levels_db, block)
            yield block
            take_margins()

    votes = list(votes_on(passes_in(measured(), blocks.channels, gate), NODE_ID, model))
    take_margins()
    files = file_uses(timeline, blocks)
    require_one_used(files)
    for problem in problems_met(files):
        feedback.warn(problem)
    marks = []
    for vote in votes:
        time_s = vote.offset_s or 0.0
        is_vehicle = sigmoid(margins.pop(time_s, 0.0))  # a geophone's pass meets no gate
        in_class = vote.probabilities.get(vote.label, _NO_CLASS)
        marks.append(Mark(time_s, vote.label, is_vehicle * in_class))
    marks += [
        Mark(time_s, None, sigmoid(max(-margin, 0)))
        for time_s, margin in margins.items()
        if margin > DOUBTFUL_MARGIN
    ]
    observed = observed_time(blocks) - blocks.origin_epoch_s
    return Listened(sorted(marks, key=lambda each: each.time_s), levels_db, observed)


def _add_levels(levels_db: Floats, block: Block) -> None:
    length = round(block.rate_hz)
    seconds = block.samples[: len(block.samples) // length * length].reshape(-1, length)
    own = levels_db[round(block.start_s) :][: len(seconds)]
    own[:] = 10 * np.log10(seconds[: len(own)].var(axis=1) + SILENCE)
