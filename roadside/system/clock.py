"""The boot clock, which never steps; the system clock, which dates it, and whether it is set."""

import ctypes
import time
import uuid
from contextlib import suppress
from pathlib import Path

# Time services slew smaller errors away, and slewing moves both clocks alike.
STEP_S = 0.1
# Unlike CLOCK_MONOTONIC on Linux, it runs on while a laptop sleeps, so that sleep is a gap.
_BOOT_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_RTC_DRIFT_S = 3600
_RTC_RESET_S = 1e9  # one with no battery starts in 1970 or 2000
_LIBC = ctypes.CDLL(None)


def is_synchronised() -> bool:
    """Ask the kernel, which chrony, ntpd and timesyncd all tell. A zeroed request only reads."""
    return 0 <= _LIBC.ntp_adjtime(ctypes.create_string_buffer(512)) < _TIME_ERROR


def keeps_time_while_off(sysfs: Path = Path("/sys")) -> bool:
    """A PC does, and a virtual machine has its host's time. A small board needs a real-time clock.

    Such a board is known by its device tree.
    """
    for rtc in sysfs.glob("class/rtc/*/since_epoch"):
        with suppress(OSError):  # a clock that has lost its power may refuse to be read
            rtc_s = int(rtc.read_text())
            if rtc_s > _RTC_RESET_S and abs(rtc_s - time.time()) < _RTC_DRIFT_S:
                return True
    return not (sysfs / "firmware/devicetree/base").exists()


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
