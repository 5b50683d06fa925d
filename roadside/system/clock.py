"""Whether this machine's clock can be trusted."""

import ctypes

_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_LIBC = ctypes.CDLL(None)


def is_synchronised() -> bool:
    """Ask the kernel, which chrony, ntpd and timesyncd all tell. A zeroed request only reads."""
    return 0 <= _LIBC.ntp_adjtime(ctypes.create_string_buffer(512)) < _TIME_ERROR
