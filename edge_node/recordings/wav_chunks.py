"""The chunks of a WAV or RF64 file: where its samples are, and what else the recorder wrote.

A recorder that loses power leaves the length as it last wrote it, often zero, and past 4 GiB the
length wraps round. libsndfile believes the header, and would silently drop the rest.
"""

import io
import struct
from dataclasses import dataclass, field
from pathlib import Path

LONGEST_METADATA_BYTES = 1 << 16
_METADATA = (b"ds64", b"bext", b"guan", b"wamd", b"LIST")


@dataclass
class WavChunks:
    """Empty for a file of another format."""

    metadata: dict[bytes, bytes] = field(default_factory=dict)
    samples_at: int = 0  # in bytes
    unfinished: bool = False  # more samples follow where the header says that they end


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


def read_chunks(path: Path) -> WavChunks:
    chunks, total = WavChunks(), path.stat().st_size
    with path.open("rb") as file:
        form = file.read(12)[:4]
        previous = form
        while form in (b"RIFF", b"RF64") and len(header := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", header)
            start = file.tell()
            if name == b"data" and not chunks.samples_at:
                chunks.samples_at = start
                if form == b"RF64":  # its true size is the second 64-bit number in `ds64`
                    size = int.from_bytes(chunks.metadata.get(b"ds64", b"")[8:16], "little")
            elif not (name.strip(b" _").isalnum() and start + size <= total):
                chunks.unfinished = previous == b"data" and name[:3] not in (b"ID3", b"TAG")
                break
            elif name in _METADATA:
                content = file.read(min(size, LONGEST_METADATA_BYTES))
                chunks.metadata[name] = chunks.metadata.get(name, b"") + content
            file.seek(min(total, start + size + size % 2))
            previous = name
    return chunks
