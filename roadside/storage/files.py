"""Writing a file so that a power cut leaves the old one or the new, never a part."""

import os
import zlib
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()  # through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        # Or a power cut could bring back the old file, after its caller has acted on the new one.
        with suppress(OSError):  # a user's folder may be write-only, or on a share with no flush
            _flush(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def fingerprint(path: Path) -> str:
    """Knows a recording again under another name, from its size and a little of its middle."""
    with path.open("rb") as file:
        size = path.stat().st_size
        file.seek(size // 2)
        return f"{size}-{zlib.crc32(file.read(1 << 16)):08x}"


def put_in_place(draft: Path, path: Path) -> None:
    _flush(draft)
    draft.replace(path)
    _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
