"""How the C library keeps memory."""


def keep_freed_memory() -> None:
    """For work that makes and frees arrays of about a megabyte, again and again.

    glibc gives such memory back to the kernel each time, and then pays for every page anew. Once
    it has freed a larger block, it keeps twice that much: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(8 << 20)  # never touched, so it takes no memory itself
