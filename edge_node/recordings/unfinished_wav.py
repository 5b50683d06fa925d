"""A WAV that holds more samples than its header says.

A recorder that loses power leaves the length as it last wrote it, often zero, and past 4 GiB the
length wraps round. libsndfile believes the header, and would silently drop the rest.
"""

import io
import struct
from pathlib import Path


class BareSamples(io.FileIO):
    """A file that seems to begin at its first sample."""

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(path)
        self._start = start
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        super().seek(offset + self._start * (whence == io.SEEK_SET), whence)
        return self.tell()

    def tell(self) -> int:
        return super().tell() - self._start


def samples_past_header(path: Path) -> BareSamples | None:
    """All the samples, if more follow where the header says that they end."""
    total = path.stat().st_size
    with path.open("rb") as file:
        if file.read(12)[:4] != b"RIFF":
            return None
        while len(header := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", header)
            start = file.tell()
            file.seek(size + size % 2, io.SEEK_CUR)
            if name == b"data":
                following = file.read(8)
                if len(following) < 8 or following[:3] in (b"ID3", b"TAG"):
                    return None
                name, size = struct.unpack("<4sI", following)
                is_chunk = name.strip(b" _").isalnum() and file.tell() + size <= total
                return None if is_chunk else BareSamples(path, start)
    return None
