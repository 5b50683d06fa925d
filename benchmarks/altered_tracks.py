"""Abnormal tracks made from normal ones, for data sets that have none."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from central_hub.trajectories.reading import Trajectories
from roadside.arrays import Floats

# From a path and a size between 0.15 and 0.4, as a share of that path.
Change = Callable[[Floats, float], Floats]


def _ending_early(path: Floats, size: float) -> Floats:
    return path[: max(2, round(len(path) * (1 - size)))]


def _turning_back(path: Floats, size: float) -> Floats:
    there = _ending_early(path, size)
    return np.vstack([there, there[-2::-1]])


def _pushed_aside(path: Floats, shares: Floats) -> Floats:
    x, y = path[-1] - path[0]
    return path + shares[:, None] * [-y, x]


def _detour(path: Floats, size: float) -> Floats:
    return _pushed_aside(path, size / 2 * np.sin(np.linspace(0, np.pi, len(path))) ** 4)


def _leaving_the_road(path: Floats, size: float) -> Floats:
    return _pushed_aside(path, size * np.linspace(-1, 1, len(path)).clip(0))


CHANGES: dict[str, Change] = {
    "ends early": _ending_early,
    "starts late": lambda path, size: _ending_early(path[::-1], size)[::-1],
    "wrong way": lambda path, size: path[::-1],
    "U-turn": _turning_back,
    "detour": _detour,
    "leaves the road": _leaving_the_road,
}


def with_altered_copies(tracks: Trajectories, seed: int) -> Trajectories:
    """The tracks, and then a copy of each with one of the changes."""
    random, changes = np.random.default_rng(seed), list(CHANGES.values())
    frame_step = np.median(np.diff(tracks.frames))
    paths = [
        changes[number % len(changes)](path, random.uniform(0.15, 0.4))
        for number, path in enumerate(tracks.paths())
    ]
    counts = np.array([len(path) for path in paths])
    frames = frame_step * np.concatenate([np.arange(count) for count in counts])
    return Trajectories(
        tracks.path,
        tracks.names + [f"{name} altered" for name in tracks.names],
        tracks.labels * 2,
        np.r_[tracks.counts, counts],
        np.r_[tracks.frames, frames],
        np.vstack([tracks.points, *paths]),
    )


def in_traffic(tracks: Trajectories, seed: int, at_once: int = 10) -> Trajectories:
    """Each starts at a random frame, so that about so many are in view."""
    lasts = tracks.counts.cumsum() - 1
    firsts = tracks.frames[lasts - tracks.counts + 1]
    length = (tracks.frames[lasts] - firsts).sum() / at_once
    starts = np.random.default_rng(seed).integers(length, size=len(lasts))
    return replace(tracks, frames=tracks.frames + (starts - firsts).repeat(tracks.counts))


def split_in_two(tracks: Trajectories, seed: int) -> Trajectories:
    """Each is lost for up to 15% of its points, somewhere in its middle half."""
    random, counts = np.random.default_rng(seed), tracks.counts
    heads = (counts * random.uniform(0.25, 0.6, len(counts))).astype(int)
    lost = (counts * random.uniform(0, 0.15, len(counts))).astype(int)
    parts = np.c_[heads, lost, counts - heads - lost]
    kept = np.tile([True, False, True], len(counts)).repeat(parts.ravel())
    return Trajectories(
        tracks.path,
        [name + piece for name in tracks.names for piece in "ab"],
        [label for label in tracks.labels for _ in "ab"],
        parts[:, ::2].ravel(),
        tracks.frames[kept],
        tracks.points[kept],
    )
