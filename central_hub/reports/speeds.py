"""The distribution of speeds, by direction and class, of all vehicles that have one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from central_hub.counts.bin_table import FASTEST_KMH, Stream, rounded
from central_hub.counts.traffic import KM_PER_UNIT
from roadside.arrays import Ints

BIN_WIDTH = 5
PACE_WIDTH = {"kmh": 15, "mph": 10}  # the pace is the 10 mph that hold the most vehicles
# Speeds are tallied in hundredths of the report's unit. That is exact for any counter's, and one
# pass over the vehicles then gives every figure of every group.
_STEPS = 100


@dataclass(frozen=True)
class SpeedGroup:
    """In the report's units. No direction or no label means all of them."""

    direction: str | None
    label: str | None
    count: int
    mean: float
    p15: float
    p50: float
    p85: float
    pace_from: int
    pace_to: int
    pace_share: float
    over_limit_share: float | None
    bins: list[int]  # from 0, each `BIN_WIDTH` wide


class Speeds:
    def __init__(
        self, streams: Mapping[str, Stream], labels: Sequence[str], units: str, limit: float | None
    ) -> None:
        self.units, self.limit = units, limit
        tallies = self._tallies(streams, len(labels))
        road = sum(tallies.values(), np.zeros((len(labels), 1), int))
        self.by_whole_unit: Ints = _in_bins(road.sum(axis=0), _STEPS)
        # A lone direction or class would only repeat the whole.
        ways: dict[str | None, Ints] = {None: road}
        ways |= {way: tally for way, tally in tallies.items() if len(tallies) > 1}
        codes = [code for code in np.argsort(labels).tolist() if road[code].any()]
        groups = [(way, None, tally.sum(axis=0)) for way, tally in ways.items()]
        classes = [
            (way, labels[code], tally[code]) for way, tally in ways.items() for code in codes
        ]
        self.groups = [
            self._group(way, label, tally)
            for way, label, tally in [*groups, *(classes if len(codes) > 1 else [])]
            if tally.any()
        ]
        self.road = self.groups[0] if self.groups else None

    def _tallies(self, streams: Mapping[str, Stream], labels: int) -> dict[str, Ints]:
        """For each direction, a row for each label and a column for each step of speed."""
        scale = _STEPS / KM_PER_UNIT[self.units]
        fastest = [np.fmax.reduce(stream.speed_kmh, initial=0) for stream in streams.values()]
        width = round(min(max(fastest, default=0), FASTEST_KMH) * scale) + 1
        tallies = {}
        for way, stream in streams.items():
            steps = np.rint(stream.speed_kmh * scale).clip(0, width - 1)
            np.fmin(steps, width, out=steps)  # a last column takes those with no speed
            cells = steps.astype(np.intp) * labels + stream.label
            tally = np.bincount(cells, minlength=(width + 1) * labels).reshape(-1, labels)
            if tally[:-1].any():
                tallies[way] = tally[:-1].T
        return tallies

    def _group(self, direction: str | None, label: str | None, tally: Ints) -> SpeedGroup:
        count, up_to = int(tally.sum()), tally.cumsum()
        ranks = np.array([0.15, 0.5, 0.85]) * (count - 1)  # interpolated as by `numpy.percentile`
        low, high = (np.searchsorted(up_to, whole(ranks), "right") for whole in (np.floor, np.ceil))
        figures = (
            np.r_[tally @ np.arange(len(tally)) / count, low + (high - low) * (ranks % 1)] / _STEPS
        )
        mean, p15, p50, p85 = rounded(figures)
        pace = PACE_WIDTH[self.units]
        in_pace = np.convolve(_in_bins(tally, _STEPS), np.ones(pace, int))[pace - 1 :]
        pace_from = int(in_pace.argmax())
        over = self.limit and round(float(tally[round(self.limit * _STEPS) + 1 :].sum() / count), 4)
        pace_share = round(float(in_pace.max() / count), 4)
        bins = _in_bins(tally, _STEPS * BIN_WIDTH).tolist()
        return SpeedGroup(
            *(direction, label, count, mean, p15, p50, p85),
            *(pace_from, pace_from + pace, pace_share, over, bins),
        )


def _in_bins(tally: Ints, width: int) -> Ints:
    return np.add.reduceat(tally, np.arange(0, len(tally), width))
