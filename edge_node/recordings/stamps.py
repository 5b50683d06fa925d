"""When a recording began, as its name or its metadata says."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from edge_node.recordings.reading import Recording

ZONE_STEP_S = 900  # every zone is a whole number of quarter hours from UTC
SAVING_S = 60  # the most by which a phone's name for a file and its creation time differ
WAMD_TIMESTAMP = 5

_TIME = re.compile(
    r"(?<!\d)(?P<year>19[7-9]\d|20\d\d)[-_.:/ ]?(?P<month>\d\d)[-_.:/ ]?(?P<day>\d\d)"
    r"(?:[-_T$ ,]{0,3}| at | um )(?P<hour>\d\d|\d(?=[.:]))[-_.:h ]?(?P<minute>\d\d)"
    r"(?:[-_.:m]?(?P<second>\d\d)(?:\.(?P<fraction>\d+)|_?(?P<ms>\d{3}))?)?(?!\d)"
    r"(?:\s?(?P<half>[AP]M)\b)?(?P<zone>Z(?![a-z])|[-_ ]?UTC(?![-+])|(?:[-_ ]?UTC)?"
    r"(?:\+|(?<=UTC)-|-(?=\d\d?:))\d\d?(?::?\d\d)?|-(?:0[2-9]|1[01])[03]0(?!\d))?",
    re.IGNORECASE,
)
# 270301-070000. Sony's 270301_0700 is not read: Tascam has a file number in the same place.
_SHORT_YEAR = re.compile(r"(?<!\d)([1-3]\d{5}[-_]\d{6})(?!\d)")
# The day may come first, or what looks like hours and minutes may be a file number.
_DOUBTFUL = re.compile(r"(?<!\d)\d{6}[-_]\d{6}(?!\d)|\d{8}[-_]\d{4}$")
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4}) \((UTC[-+\d: ]*)\)"
)
_AUDIOMOTH_HEX = re.compile(r"(?=\d*[A-F])[5-7][\dA-F]{7}")  # early firmware: Unix time


class Stamp(NamedTuple):
    time: datetime  # with no zone if the file gives none
    source: str
    doubtful: bool = False  # digits in a name that may mean something else


def stamp_in_name(path: Path) -> Stamp | None:
    time: datetime | None
    if _AUDIOMOTH_HEX.fullmatch(path.stem):
        time = datetime.fromtimestamp(int(path.stem, 16), UTC)
    elif not (time := _parse(path.stem)):
        short = _SHORT_YEAR.search(path.stem)
        time = _parse(f"20{short[1]}") if short else None
    if not time and re.fullmatch(r"\d{6}T?", path.stem):  # an AudioMoth's folder for each day
        time = _parse(f"{path.absolute().parent.name}_{path.stem}")
    if time and path.name.startswith("PXL_"):  # a Pixel phone names its files in UTC
        time = time.replace(tzinfo=UTC)
    return Stamp(time, "its name", bool(_DOUBTFUL.search(path.stem))) if time else None


def stamp_of(recording: Recording) -> Stamp | None:
    """Field recorders' metadata is best. Editors rewrite the other kinds, so a name beats them."""
    named = stamp_in_name(recording.path)
    for text, source in _recorder_times(recording):
        if time := _parse(text):
            return Stamp(time, source)
    created = _creation_time(recording)
    # EBU Tech 3285: the local date and time follow 320 bytes of text.
    bext = recording.chunks.metadata.get(b"bext", b"")[320:338].decode("latin-1")
    if (not named or named.doubtful) and (time := _parse(f"{bext[:10]} {bext[10:]}")):
        return Stamp(time, "its broadcast WAV header")
    return _with_zone_of(named, created) if named and created else named or created


def _recorder_times(recording: Recording) -> Iterator[tuple[str, str]]:
    chunks = recording.chunks.metadata
    comment = chunks.get(b"LIST", b"").decode("latin-1") + recording.tags.get("comment", "")
    if said := _AUDIOMOTH.search(comment):
        clock, day, month, year, zone = said.groups()
        yield f"{year}-{month}-{day} {clock}{zone.replace(' ', '0')}", "its AudioMoth comment"
    if said := re.search(r"(?m)^\s*Timestamp\s*:(.*)", chunks.get(b"guan", b"").decode("latin-1")):
        yield said[1], "its GUANO metadata"
    wamd, at = chunks.get(b"wamd", b""), 0
    while at + 6 <= len(wamd):
        field, size = struct.unpack_from("<HI", wamd, at)
        at += 6 + size
        if field == WAMD_TIMESTAMP:
            yield wamd[at - size : at].decode("latin-1"), "its Song Meter metadata"


def _creation_time(recording: Recording) -> Stamp | None:
    tags = recording.tags
    if not (time := _parse(tags.get("com.apple.quicktime.creationdate", ""))):
        time = _parse(tags.get("creation_time", ""))
        if not time or time.year == 1970:
            return None
        if "com.android.version" in tags or "com.android.capture.fps" in tags:
            time -= timedelta(seconds=recording.duration_s)  # Android writes it on stopping
        elif "GoPro" in tags.get("handler_name", ""):
            time = time.replace(tzinfo=None)  # local time, although the format asks for UTC
    return Stamp(time, "its creation time")


def _with_zone_of(named: Stamp, created: Stamp) -> Stamp:
    """A phone names a file in local time, and dates it in UTC. The two give its zone."""
    if named.time.tzinfo or not created.time.tzinfo:
        return named
    ahead_s = (named.time.replace(tzinfo=UTC) - created.time).total_seconds()
    offset_s = round(ahead_s / ZONE_STEP_S) * ZONE_STEP_S
    # No offset proves nothing: many cameras write local time in both.
    if not offset_s or abs(offset_s) > 14 * 3600 or abs(ahead_s - offset_s) > SAVING_S:
        return named
    time = named.time.replace(tzinfo=timezone(timedelta(seconds=offset_s)))
    return Stamp(time, "its name and creation time")


def _parse(text: str) -> datetime | None:
    """The first date and time in the text, with the year first."""
    for found in _TIME.finditer(text):
        with suppress(ValueError):  # digits that are no date
            year, month, day, hour, minute, second = (int(n or 0) for n in found.groups()[:6])
            if found["half"]:
                hour = hour % 12 + 12 * (found["half"].upper() == "PM")
            micro = int((found["fraction"] or found["ms"] or "").ljust(6, "0")[:6])
            return datetime(year, month, day, hour, minute, second, micro, _zone(found["zone"]))
    return None


def _zone(text: str | None) -> timezone | None:
    if not (offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", text or "")):
        return UTC if text else None
    size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(-size if offset[1] == "-" else size)
