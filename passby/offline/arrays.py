"""Sound in a NumPy array, treated as the same sound in a file."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from edge_node.classification.model import ClassPrediction, Model
from edge_node.detection.events import Block, Samples, highest_number, sensor_blocks
from edge_node.detection.spectra import RATES_HZ, resample
from edge_node.recordings.dead_channels import PROBE_S, first_live, levels_of, probe_starts_s
from edge_node.recordings.reading import BLOCK_SAMPLES, LARGEST_SAMPLE
from passby.offline.clips import checked_excerpt
from passby.offline.node_replay import NODE_ID, ReplayedTime, block_votes, channel_numbers, epoch_s
from roadside.errors import UserError
from roadside.messages.vote import Vote
from roadside.site.sensors import Channel, Pair


def array_votes(
    samples: np.ndarray,
    rate_hz: float | None,
    channel: int | None,
    geophone_channel: int | None,
    model: Path | None,
    start: datetime | None,
    pair: Pair | None,
    time: ReplayedTime,
) -> Iterator[Vote]:
    if not (channel or geophone_channel or pair):
        channel = _first_live(*_checked(samples, rate_hz))
    numbers = channel_numbers(channel, geophone_channel, pair)
    blocks = _blocks(samples, rate_hz, numbers, pair)
    return block_votes(blocks, numbers, NODE_ID, model, epoch_s(start), time)


def classify_array(
    samples: np.ndarray, rate_hz: float | None, file: Path | None
) -> ClassPrediction:
    """The columns are the sensors that the model reads, the microphone first."""
    model, clip = Model(file), {}
    for number, channel in enumerate(model.channels, start=1):
        blocks = list(_blocks(samples, rate_hz, {channel: number}))
        clip[channel] = resample(np.concatenate([b.samples for b in blocks]), blocks[0].rate_hz)
    return model.classify(checked_excerpt(clip, "the array"), gated=False)


def _first_live(rows: np.ndarray, rate_hz: float) -> int:
    firsts = (round(at_s * rate_hz) for at_s in probe_starts_s(rows.shape[1] / rate_hz))
    probes = (rows[:, first : first + round(PROBE_S * rate_hz)].T for first in firsts)
    with np.errstate(all="ignore"):  # what is not a number is refused later
        return 1 + (first_live(levels_of(probes, rate_hz, len(rows))) or 0)


def _checked(samples: np.ndarray, rate_hz: float | None) -> tuple[np.ndarray, float]:
    """A row for each channel, and the rate."""
    if not rate_hz or not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise UserError("rate_hz", f"is {rate_hz}", "Use a rate of {} to {} Hz".format(*RATES_HZ))
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2) or not samples.size:
        cause = f"has the shape {samples.shape} and the type {samples.dtype}"
        raise UserError("the array", cause, "Give real numbers, with a column for each channel")
    rows = np.atleast_2d(samples)
    return rows.T if len(rows) > rows.shape[1] else rows, rate_hz  # time is the longer axis


def _blocks(
    samples: np.ndarray,
    rate_hz: float | None,
    numbers: Mapping[Channel, int],
    pair: Pair | None = None,
) -> Iterator[Block]:
    rows, rate_hz = _checked(samples, rate_hz)
    if (highest := highest_number(numbers, pair)) > len(rows):
        raise UserError("the array", f"has no channel {highest}", "Count the channels from 1")
    # Integers are scaled as in a WAV file, but no sound has 64 bits: those come from a plain list.
    bits = 8 * samples.itemsize if samples.itemsize < 8 else 16
    full_scale = 1.0 if samples.dtype.kind == "f" else 2.0 ** (bits - 1)
    zero = full_scale if samples.dtype.kind == "u" else 0.0

    def track(first: int, index: int) -> Samples:
        with np.errstate(over="ignore"):
            part: Samples = rows[index, first : first + BLOCK_SAMPLES].astype(np.float32)
        part -= zero
        part /= full_scale
        if not max(part.max(), -part.min()) <= LARGEST_SAMPLE:
            raise UserError("the array", "holds NaN or huge numbers", "Replace them with 0")
        return part

    for first in range(0, rows.shape[1], BLOCK_SAMPLES):
        yield from sensor_blocks(partial(track, first), numbers, pair, rate_hz, first / rate_hz)
