"""Joins the pieces of a track that the tracker lost, and then found again under another id."""

from dataclasses import replace

import numpy as np

from central_hub.trajectories.reading import Trajectories
from roadside.arrays import Flags

# Shares of a usual track's duration and length. Chosen on the even-numbered tracks of I-5 and VMT.
_LONGEST_GAP, _FURTHEST_OFF = 0.25, 0.1
_PACE_POINTS = 5  # the last of a piece give its velocity


def chains_of(
    tracks: Trajectories, suspects: Flags, usual_frames: float, usual_length: float
) -> list[list[int]]:
    """Tracks that each go on where the one before was heading. Each link has a suspect in it."""
    lasts = tracks.counts.cumsum() - 1
    firsts = lasts - tracks.counts + 1
    backs = np.maximum(lasts - _PACE_POINTS + 1, firsts)
    frames, points = tracks.frames, tracks.points
    velocities = (points[lasts] - points[backs]) / (frames[lasts] - frames[backs])[:, None]
    order = frames[firsts].argsort()
    soon = frames[lasts, None] + (0, _LONGEST_GAP * usual_frames)
    windows = frames[firsts[order]].searchsorted(soon, "right")
    links = []
    for one in np.flatnonzero(windows[:, 1] > windows[:, 0]).tolist():
        later = order[slice(*windows[one])]
        gaps = frames[firsts[later]] - frames[lasts[one]]
        expected = points[lasts[one]] + gaps[:, None] * velocities[one]
        errors = np.hypot(*(points[firsts[later]] - expected).T)
        other = int(later[errors.argmin()])
        if errors.min() < _FURTHEST_OFF * usual_length and (suspects[one] or suspects[other]):
            links.append((errors.min(), one, other))
    before = {other: one for _, one, other in sorted(links, reverse=True)}  # the best link wins
    after = {one: other for other, one in before.items()}
    chains = [[one] for one in after if one not in before]
    for chain in chains:
        while chain[-1] in after:
            chain.append(after[chain[-1]])
    return chains


def joined(tracks: Trajectories, chains: list[list[int]]) -> Trajectories:
    """One track for each chain, under the name of its first piece."""
    ends = tracks.counts.cumsum()
    rows = np.concatenate(
        [np.arange(ends[at] - tracks.counts[at], ends[at]) for chain in chains for at in chain]
    )
    return replace(
        tracks,
        names=[tracks.names[chain[0]] for chain in chains],
        labels=[tracks.labels[chain[0]] for chain in chains],
        counts=np.array([tracks.counts[chain].sum() for chain in chains]),
        frames=tracks.frames[rows],
        points=tracks.points[rows],
    )
