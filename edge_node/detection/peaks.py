"""A moment at which one channel may have heard a pass, and the level around it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, Protocol

import numpy as np

from edge_node.detection.events import Samples
from edge_node.detection.pair.faults import PairFault
from edge_node.detection.pair.movement import Movement
from edge_node.detection.spectra import FRAME_S
from roadside.arrays import Floats32

FLOOR_WINDOW_S = 60.0  # long enough to hold a lull, short enough to follow the weather
# A pass's envelope reaches back to the pass before, so the hub can join them; within limits.
ENVELOPE_BEFORE_S = (3.0, 12.0)
_TOP_S = 0.4  # the level may be highest this long before or after the closest approach
# The error of a pass's time grows with the network's doubt that it is closest just then. Fitted on
# validation scenes, simulated and assembled.
_UNSURE_SD_S, _SUREST_LOGIT = 0.5, 2.5


class Evidence(NamedTuple):
    """What the pass network made of a sound."""

    logits: Floats32  # that a vehicle is closest just now, and that one is within a second
    embedding: Floats32  # describes the shape and the sound
    nearby: Floats32  # the first probability, from 2 s before to just after
    bands_db: Floats32


@dataclass(frozen=True)
class Peak:
    sample: float  # counted from the stream's first at 4960 Hz
    levels_db: Floats32  # smoothed, from a minute before to a second or two after
    at: float  # the peak's place among those
    step_s: float  # between them
    floor_share: float  # the floor is the level that this share of them lie under
    evidence: Evidence | None = None  # only a microphone's peak has it
    movement: Movement | None = None  # a pair's peak has this instead, and needs no gate
    pair_fault: PairFault | None = None

    @property
    def level_db(self) -> float:
        return float(self.levels_db[self._top])

    @property
    def floor_db(self) -> float:
        return quantiles(self.levels_db, self.floor_share)[0]

    @property
    def width_s(self) -> float:
        top = self._top
        sides = self.levels_db[top::-1][:128], self.levels_db[top:]
        return sum(_half_width(side.tolist()) for side in sides) * self.step_s

    @property
    def time_sd_s(self) -> float | None:
        if not self.evidence:
            return None
        return round(_UNSURE_SD_S / (1 + math.exp(min(self.evidence.logits[0], _SUREST_LOGIT))), 2)

    def envelope(self, since_last_s: float) -> tuple[tuple[float, ...], float]:
        """The level at each step of a vote's envelope, and the first step's time from the peak."""
        least_s, most_s = ENVELOPE_BEFORE_S
        before_s = min(max(since_last_s, least_s), most_s, self.at * self.step_s)
        after_s = (len(self.levels_db) - 1 - self.at) * self.step_s
        steps = np.arange(-int(before_s / FRAME_S), int(after_s / FRAME_S) + 1)
        places = self.at + steps * (FRAME_S / self.step_s)
        levels_db = np.interp(places, np.arange(len(self.levels_db)), self.levels_db).round(1)
        return tuple(levels_db.tolist()), round(steps.item(0) * FRAME_S, 3)

    @cached_property
    def _top(self) -> int:
        at, reach = round(self.at), round(_TOP_S / self.step_s)
        first = max(0, at - reach)
        return first + int(self.levels_db[first : at + reach + 1].argmax())


class PeakFinder(Protocol):
    """Takes one channel's unbroken samples at 4960 Hz."""

    @property
    def floor_db(self) -> float | None: ...

    @property
    def settled_sample(self) -> float:
        """No peak that is yet to come lies before this sample."""

    def push(self, samples: Samples) -> list[Peak]: ...

    def finish(self) -> list[Peak]: ...


def quantiles(values: Floats32, *shares: float) -> list[float]:
    ordered = np.sort(values)
    return [ordered.item(int(len(values) * share)) for share in shares]


def _half_width(levels_db: list[float]) -> float:
    """Steps from the peak, which comes first, to 3 dB below it, or to the dip if sooner."""
    edge_db = levels_db[0] - 3
    inside = list(takewhile(lambda level_db: edge_db < level_db <= levels_db[0], levels_db))
    if len(inside) == len(levels_db) or levels_db[len(inside)] > edge_db:
        return max(0.5, inside.index(min(inside)))
    return len(inside) - 1 + (inside[-1] - edge_db) / (inside[-1] - levels_db[len(inside)])
