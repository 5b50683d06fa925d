"""Tracks that the tracker split in two

The model is trained on the even-numbered tracks. The odd ones start at random frames, with about
ten in view at once. Each is then lost for up to 15% of its points, and goes on under a new id. The
altered tracks are those of the section before, among whole normal ones. The baseline judges each
track alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.altered_tracks import in_traffic, split_in_two, with_altered_copies
from central_hub.trajectories.model import RouteModel
from central_hub.trajectories.reading import Trajectories, read_tracks
from central_hub.trajectories.training import train_routes
from testkit.harness import DATA, Figure


def measure() -> Iterator[Figure]:
    for name in "i5", "vmt":
        tracks = read_tracks(DATA / "tracks" / f"{name}.csv")
        is_even = np.array(tracks.names, int) % 2 == 0
        model, odd = train_routes(tracks.where(is_even)).model, tracks.where(~is_even)
        pieces = split_in_two(in_traffic(odd, 3), 3)
        yield _flagged(f"{name}: pieces of normal tracks that are flagged", model, pieces, 0)
        altered = in_traffic(with_altered_copies(odd, 2), 3)
        yield _flagged(f"{name}: altered tracks that are flagged", model, altered, len(odd.names))


def _flagged(what: str, model: RouteModel, tracks: Trajectories, first: int) -> Figure:
    starts = tracks.frames[tracks.counts.cumsum() - tracks.counts]
    together = replace(tracks, frames=tracks.frames - starts.repeat(tracks.counts))  # none follows
    ours, alone = (
        np.mean([one.abnormal for one in model.classify(each)[first:]])
        for each in (tracks, together)
    )
    return Figure(what, "simulated", f"{ours:.1%}", baseline=f"{alone:.1%}")
