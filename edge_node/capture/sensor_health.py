"""The health of one sensor, judged from its blocks."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from edge_node.capture.dead_input import DeadInputFinder
from edge_node.capture.source import STALL_S, Lost
from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.messages.node_status import SensorState, SensorStatus

# Any connected converter changes by at least one count within this time.
FLAT_S = 10.0
CLIPPING_LEVEL = 0.999
CLIPPING_WINDOW_S = 30
# One loud truck may clip for three seconds. In a third of all seconds, it is gain or static.
CLIPPING_SECONDS = 10
# Shares of the last 30 seconds. Losses in fewer than three of them are a mishap, not a fault.
# On a simulated street, patches of 50 ms cost no vehicle at 3%, and half of them at 10%.
NOTABLE_LOSS, UNUSABLE_LOSS, LOSING_SECONDS = 0.01, 0.05, 3
# Coverage holds no gap under GAP_S, and reports list none under this. So short losses are added
# up, and when they reach this, as much time is reported as not observed.
SUMMED_LOSS_S = 1.0
_LOSS_REMEDY = "Check its cable, its firmware, `baud` and the board's load"
_FLAT_REMEDY = "Check the cable, the power and any mute"
_SOME_LOST = UserError("the signal", f"loses over {NOTABLE_LOSS:.0%} of its samples", _LOSS_REMEDY)
_MANY_LOST = UserError("the signal", f"loses over {UNUSABLE_LOSS:.0%} of its samples", _LOSS_REMEDY)
FAULTS: dict[SensorState, UserError] = {
    "flat": UserError("the signal", "is a flat line, or only faint hiss", _FLAT_REMEDY),
    "clipping": UserError("the signal", "clips", "Lower the gain; check windscreen and cable"),
}


@dataclass(slots=True)
class _Second:
    start_s: float
    count: int = 0
    energy: float = 0.0
    clipped: int = 0
    received_s: float = 0.0
    lost_s: float = 0.0

    @property
    def level_db(self) -> float | None:
        power = self.energy / self.count
        return 10 * math.log10(power) if 0 < power < math.inf else None


class SensorHealth:
    def __init__(self) -> None:
        self._state: SensorState = "starting"
        # The latest interval with neither a gap nor a flat line in it.
        self.alive_since_s = self.alive_until_s = -math.inf
        self.pair_fault: UserError | None = None  # it still counts
        self.dead_input = DeadInputFinder()
        self._loss: UserError | None = None
        self._rate_hz: float | None = None
        self._end_s = -math.inf
        self._seconds: deque[_Second] = deque(maxlen=CLIPPING_WINDOW_S)
        self._gaps = 0
        self._gap_s = self._patched_s = 0.0
        self._unreported_s = 0.0  # short losses that coverage does not yet show
        self._lasting_loss = 0.0  # as a share

    @property
    def state(self) -> SensorState:
        return "lost" if self._lasting_loss > UNUSABLE_LOSS else self._state

    @property
    def is_distorted(self) -> bool:
        return self._state in ("flat", "clipping") or self._lasting_loss > UNUSABLE_LOSS

    @property
    def fault(self) -> UserError | None:
        if self.state == "lost":
            return self._loss if self._state == "lost" else _MANY_LOST
        losing = _SOME_LOST if self._lasting_loss > NOTABLE_LOSS else None
        return FAULTS.get(self._state) or self.pair_fault or losing

    def lose(self, lost: Lost) -> None:
        self._state, self._loss = "lost" if lost.fault else "ended", lost.fault
        self._seconds.clear()
        self._lasting_loss = 0.0

    def push(self, block: Block) -> None:
        missing_s = max(0.0, block.start_s - self._end_s) if self._rate_hz else 0.0
        reopened = not self._rate_hz or self._state == "lost"
        broken = reopened or missing_s > GAP_S
        if self._rate_hz and (broken or not block.follows):
            self._gaps += 1
            self._gap_s += missing_s
        else:
            missing_s = 0.0  # the sample clock is being adjusted
        if broken or self._state == "flat":
            self.alive_since_s = max(self.alive_since_s, block.start_s)
        self._rate_hz = block.rate_hz
        self._end_s = block.end_s
        self._patched_s += block.patched_s
        varies = self._measure(block) and not self.dead_input.is_dead
        self._judge_losses(block, 0.0 if reopened or missing_s > STALL_S else missing_s)
        self._withhold(block.patched_s + (0.0 if broken else missing_s))
        if varies:
            if self._end_s > self.alive_since_s:
                self.alive_until_s = self._end_s
            clipping = sum(second.clipped > 0 for second in self._seconds) >= CLIPPING_SECONDS
            self._state = "clipping" if clipping else "ok"
        elif self._end_s - max(self.alive_since_s, self.alive_until_s) > FLAT_S:
            self._state = "flat"
        elif self._state == "lost":
            self._state = "starting"

    def _judge_losses(self, block: Block, missing_s: float) -> None:
        self._seconds[-1].lost_s += missing_s + block.patched_s
        self._seconds[-1].received_s += block.duration_s - block.patched_s
        lasts = sum(second.lost_s > 0 for second in self._seconds) >= LOSING_SECONDS
        self._lasting_loss = self._lost_share() if lasts else 0.0

    def _lost_share(self) -> float:
        lost_s = sum(second.lost_s for second in self._seconds)
        return lost_s and min(1, lost_s / sum(s.lost_s + s.received_s for s in self._seconds))

    def _withhold(self, lost_s: float) -> None:
        """Take losses that are too short for a gap out of the time that counts as observed."""
        self._unreported_s += lost_s
        if self._lasting_loss > UNUSABLE_LOSS:
            self.alive_since_s, self._unreported_s = self._end_s, 0.0
        elif self._unreported_s >= SUMMED_LOSS_S:
            from_s = max(self.alive_since_s, self.alive_until_s)
            self.alive_since_s, self._unreported_s = from_s + self._unreported_s, 0.0

    def _measure(self, block: Block) -> bool:
        """Add the block to its second, and say whether it varies at all."""
        if not self._seconds or block.start_s - self._seconds[-1].start_s > 0.9:
            # A geophone at rest gives little more than its input's noise.
            is_judged = self._seconds and block.channel == "microphone"
            if is_judged and (level_db := self._seconds[-1].level_db) is not None:
                self.dead_input.push(level_db)
            self._seconds.append(_Second(block.start_s))
        second, samples = self._seconds[-1], block.samples
        if block.second is not None:  # a pair works while either microphone does
            samples = max(block.tracks, key=lambda track: float(np.ptp(track)))
        low, high = float(samples.min()), float(samples.max())
        centred = samples - samples.sum() / len(samples)
        second.count += len(samples)
        second.energy += float(centred @ centred) if low < high else 0.0
        # Text and float samples may lie beyond full scale, and then it is not where they clip.
        if CLIPPING_LEVEL <= max(high, -low) <= 1:
            second.clipped += int(np.count_nonzero(np.abs(samples) >= CLIPPING_LEVEL))
        return low < high

    def status(self, floor_db: float | None = None) -> SensorStatus:
        seconds = list(self._seconds)
        level_db = seconds[-2:][0].level_db if seconds else None
        count = sum(second.count for second in seconds)
        return SensorStatus(
            state=self.state,
            fault=str(self.fault) if self.fault else None,
            rate_hz=self._rate_hz,
            level_db=None if level_db is None else round(level_db, 1),
            floor_db=None if floor_db is None else round(floor_db, 1),
            clipped_share=round(sum(second.clipped for second in seconds) / max(1, count), 6),
            gaps=self._gaps,
            gap_s=round(self._gap_s, 2),
            patched_s=round(self._patched_s, 2),
            lost_share=round(self._lost_share(), 4),
        )
