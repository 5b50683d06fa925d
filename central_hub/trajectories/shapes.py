"""Tracks of any length as shapes of one length, and how each was driven."""

from dataclasses import dataclass

import numpy as np

from central_hub.trajectories.reading import Trajectories
from roadside.arrays import Floats, Indices

POINTS = 12  # from 10 to 24 did equally well in validation
_MOMENTS, _SAMPLES_A_MOMENT = 32, 4  # averaging over a moment takes out the tracker's jitter


@dataclass(frozen=True)
class Motions:
    shapes: Floats  # points evenly spaced along the way, so that speed does not change them
    wanders: Floats  # the share of the way that its shape leaves out: swerves, loops, reversing
    durations: Floats  # in frames


def motions_of(tracks: Trajectories) -> Motions:
    """Each track needs two points. Gaps are bridged by straight lines."""
    count, ends = len(tracks.counts), tracks.counts.cumsum() - 1
    samples = _resample(tracks.frames, tracks.points, tracks.counts, _MOMENTS * _SAMPLES_A_MOMENT)
    means = samples.reshape(count, _MOMENTS, _SAMPLES_A_MOMENT, 2).mean(axis=2)
    smooth = np.hstack([samples[:, :1], means, samples[:, -1:]])
    along = _distance_along(smooth)
    shapes = _resample(along.ravel(), smooth.reshape(-1, 2), np.full(count, along.shape[1]), POINTS)
    left_out = np.maximum(along[:, -1] - _distance_along(shapes)[:, -1], 0)
    wanders = left_out / np.maximum(along[:, -1], 1e-12)
    return Motions(shapes, wanders, tracks.frames[ends] - tracks.frames[ends - tracks.counts + 1])


def _distance_along(paths: Floats) -> Floats:
    steps = np.diff(paths, axis=1, prepend=paths[:, :1])
    return np.hypot(steps[..., 0], steps[..., 1]).cumsum(axis=1)


def _resample(progress: Floats, points: Floats, counts: Indices, length: int) -> Floats:
    """At even steps of each track's progress. Track n is laid from 2n to 2n + 1 on one axis."""
    lasts = counts.cumsum() - 1
    starts = progress[lasts - counts + 1]
    lengths = np.maximum(progress[lasts] - starts, 1e-12)
    origins = 2.0 * np.arange(len(counts))
    axis = origins.repeat(counts) + (progress - starts.repeat(counts)) / lengths.repeat(counts)
    axis[lasts] = origins + 1  # even if it never moved
    wanted = origins[:, None] + np.linspace(0, 1, length)
    return np.dstack([np.interp(wanted, axis, values) for values in points.T])
