"""The health of one sensor, judged from its blocks."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from edge_node.capture.source import Lost
from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.messages.node_status import SensorState, SensorStatus

# Any connected converter changes by at least one count within this time.
FLAT_S = 10.0
FULL_SCALE = 0.999
CLIPPING_WINDOW_S = 30
# One loud truck may clip for three seconds. In a third of all seconds, it is gain or static.
CLIPPING_SECONDS = 10
FAULTS: dict[SensorState, UserError] = {
    "flat": UserError("the signal", "is a flat line", "Check the cable, the power and any mute"),
    "clipping": UserError("the signal", "clips", "Lower the gain; check windscreen and cable"),
}


@dataclass(slots=True)
class _Second:
    start_s: float
    count: int = 0
    energy: float = 0.0
    clipped: int = 0


class SensorHealth:
    def __init__(self) -> None:
        self.state: SensorState = "starting"
        # The latest interval with neither a gap nor a flat line in it.
        self.alive_since_s = self.alive_until_s = -math.inf
        self.pair_fault: UserError | None = None  # it still counts
        self._loss: UserError | None = None
        self._rate_hz: float | None = None
        self._end_s = -math.inf
        self._seconds: deque[_Second] = deque(maxlen=CLIPPING_WINDOW_S)
        self._gaps = 0
        self._gap_s = 0.0

    @property
    def fault(self) -> UserError | None:
        return self._loss if self.state == "lost" else FAULTS.get(self.state, self.pair_fault)

    def lose(self, lost: Lost) -> None:
        self.state, self._loss = "lost" if lost.fault else "ended", lost.fault
        self._seconds.clear()

    def push(self, block: Block) -> None:
        missing_s = block.start_s - self._end_s
        broken = missing_s > GAP_S or self.state == "lost"
        if broken and self._rate_hz:
            self._gaps += 1
            self._gap_s += max(0.0, missing_s)
        if broken or self.state == "flat":
            self.alive_since_s = block.start_s
        self._rate_hz = block.rate_hz
        self._end_s = block.start_s + len(block.samples) / block.rate_hz
        varied_s = max(self.alive_since_s, self.alive_until_s)
        if self._measure(block):
            self.alive_until_s = self._end_s
            clipping = sum(second.clipped > 0 for second in self._seconds) >= CLIPPING_SECONDS
            self.state = "clipping" if clipping else "ok"
        elif self.state == "flat" or self._end_s - varied_s > FLAT_S:
            self.state = "flat"
        elif self.state == "lost":
            self.state = "starting"

    def _measure(self, block: Block) -> bool:
        """Add the block to its second, and say whether it varies at all."""
        if not self._seconds or block.start_s - self._seconds[-1].start_s > 0.9:
            self._seconds.append(_Second(block.start_s))
        second, samples = self._seconds[-1], block.samples
        if block.second is not None:  # a pair works while either microphone does
            samples = max(block.tracks, key=lambda track: float(np.ptp(track)))
        low, high = float(samples.min()), float(samples.max())
        centred = samples - samples.sum() / len(samples)
        second.count += len(samples)
        second.energy += float(centred @ centred)
        # Text and float samples may lie beyond full scale, and then it is not where they clip.
        if FULL_SCALE <= max(high, -low) <= 1:
            second.clipped += int(np.count_nonzero(np.abs(samples) >= FULL_SCALE))
        return low < high

    def status(self, floor_db: float | None = None, patched_s: float = 0.0) -> SensorStatus:
        seconds = list(self._seconds)
        last = seconds[-2:][0] if seconds else None
        power = last.energy / last.count if last else 0.0
        count = sum(second.count for second in seconds)
        return SensorStatus(
            state=self.state,
            fault=str(self.fault) if self.fault else None,
            rate_hz=self._rate_hz,
            level_db=round(10 * math.log10(power), 1) if 0 < power < math.inf else None,
            floor_db=None if floor_db is None else round(floor_db, 1),
            clipped_share=round(sum(second.clipped for second in seconds) / max(1, count), 6),
            gaps=self._gaps,
            gap_s=round(self._gap_s, 2),
            patched_s=round(patched_s, 2),
        )
