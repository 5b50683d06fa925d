"""The boot clock, which times everything in a node, and the system clock, which dates it."""

import time
import uuid
from pathlib import Path

from roadside.system.clock import is_synchronised

# Time services slew smaller errors away, and slewing moves both clocks alike.
STEP_S = 0.1
# Unlike CLOCK_MONOTONIC on Linux, it runs on while a laptop sleeps, so that sleep is a gap.
_BOOT_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def boot_s() -> float:
    return time.clock_gettime(_BOOT_CLOCK)


def _boot_epoch_s() -> float:
    """When the boot clock read zero. An interruption only lowers a reading, so use the highest."""
    return max(time.time() - boot_s() for _ in range(3))


class SystemClock:
    """Follows the system clock. It counts as set once it has been synchronised or has stepped."""

    def __init__(self) -> None:
        self.boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else uuid.uuid4().hex
        self.boot_epoch_s = _boot_epoch_s()
        self.is_set = self.synchronised = is_synchronised()
        self.steps = 0
        self.last_step_s: float | None = None

    def follow(self) -> None:
        before_s, self.boot_epoch_s = self.boot_epoch_s, _boot_epoch_s()
        if abs(self.boot_epoch_s - before_s) > STEP_S:
            self.steps += 1
            self.last_step_s = round(self.boot_epoch_s - before_s, 3)
        self.synchronised = is_synchronised()
        self.is_set = self.is_set or self.synchronised or self.steps > 0
