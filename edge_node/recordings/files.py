"""Which files are recordings, and which channel of a recording holds which sensor."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from roadside.errors import UserError
from roadside.site.sensors import Channel

AUDIO_SUFFIXES = frozenset(
    {".wav", ".bwf", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au", ".wv"}
    | {".ogg", ".oga", ".opus", ".mp3", ".mp2", ".m4a", ".aac", ".ac3", ".amr", ".3ga", ".wma"}
    | {".mka", ".weba", ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf"}
    | {".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".flv", ".mxf"}
)
# What computers and recorders leave on a card. Some of these hold deleted recordings.
_SYSTEM = re.compile(
    r"\..*|\$recycle\.bin|recycler|trash|__macosx|system volume information|lost\.dir|lost\+found",
    re.IGNORECASE,
)
# How `passby record` names a file: 20270131T070000.000Z_geophone_600.012s.wav. The true length is
# added on closing. It differs from the file's own if the digitiser's rate is off.
NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)_(microphone|geophone)(?:_(\d+\.\d+)s)?\.\w+")


def recording_name(channel: Channel, start_epoch_s: float, duration_s: float | None = None) -> str:
    start = f"{datetime.fromtimestamp(round(start_epoch_s, 3), UTC):%Y%m%dT%H%M%S.%f}"[:-3]
    return f"{start}Z_{channel}{'' if duration_s is None else f'_{duration_s:.3f}s'}.wav"


def search_folder(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str | None]]:
    """All that it holds, part9 before part10, each with the reason if it is not a recording."""
    paths = sorted(folder.iterdir(), key=_name_order)
    sounds = {p for p in paths if p.suffix.lower() in AUDIO_SUFFIXES and p.name[0] != "."}
    # A site's recordings are simultaneous: end to end, each vehicle would count at every node.
    if (folder / "site.toml") in paths and sum(not NAME.fullmatch(p.name) for p in sounds) > 1:
        remedy = f"Name the recordings, or run `passby replay {folder / 'site.toml'}`"
        raise UserError(folder, "holds a whole site, not one node's recordings", remedy)
    above = (*above, folder.resolve())
    for path in paths:
        if _SYSTEM.fullmatch(path.name):
            yield path, "is hidden, or belongs to the system"
        elif not path.is_dir():
            yield path, None if path in sounds else "is not a recording"
        elif path.resolve() in above:
            yield path, "is a link to a folder above it"
        else:
            try:
                yield from search_folder(path, above)
            except OSError as error:
                yield path, f"cannot be opened: {error.strerror}"


def _name_order(path: Path) -> tuple[str, str]:
    """By stem, so that take.wav comes before take-0001.wav."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.stem), path.suffix


def choose_channels(microphone: int | None, geophone: int | None) -> dict[Channel, int]:
    """Each sensor's channel in one file, counting from 1.

    Unless it is given, the microphone's is the first channel that the geophone does not use.
    """
    if not geophone:
        return {"microphone": microphone or 1}
    return {"microphone": microphone or (2 if geophone == 1 else 1), "geophone": geophone}
