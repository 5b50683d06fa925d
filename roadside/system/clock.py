"""Whether this machine's clock can be trusted."""

import ctypes
import time
from contextlib import suppress
from pathlib import Path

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
