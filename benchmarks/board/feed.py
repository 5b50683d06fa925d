"""Runs on the board: feed.py PORT FILE PIECE_BYTES EVERY_S FIRST_S writes a file by its clock."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def main(port: str, file: str, piece_bytes: str, every_s: str, first_s: str) -> None:
    # Without blocking, so that what nobody reads is lost, as on a real wire.
    wire = os.open(f"/dev/virtio-ports/{port}", os.O_WRONLY | os.O_NONBLOCK)
    due_s = float(first_s)
    with Path(file).open("rb") as pieces:
        while piece := pieces.read(int(piece_bytes)):
            if (wait_s := due_s - time.monotonic()) > -1:
                time.sleep(max(0, wait_s))
                with suppress(BlockingIOError):
                    os.write(wire, piece)
            due_s += float(every_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
