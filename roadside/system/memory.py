"""How the C library keeps memory."""

import ctypes

_M_ARENA_MAX = -8  # mallopt(3)


def share_one_heap() -> None:
    """glibc gives each thread a heap that keeps what it frees. Python's threads can share one."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Back to the kernel, after work that will not come again soon."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def keep_freed_memory() -> None:
    """For work that makes and frees arrays of about a megabyte, again and again.

    glibc gives such memory back to the kernel each time, and then pays for every page anew. Once
    it has freed a larger block, it keeps twice that much: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(8 << 20)  # never touched, so it takes no memory itself
