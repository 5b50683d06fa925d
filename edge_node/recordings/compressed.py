"""Compressed audio and the sound track of videos, decoded with PyAV.

The length in a header is often missing or guessed from the bit rate, so the packets are counted.
Bytes that hold no packets stand for the time that such bytes take in the rest of the file.
Where bytes were cut out of a stream with no clock, the time of the rest is unknown,
so it is not read.
"""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import numpy as np

from edge_node.detection.channel_stream import GAP_S
from roadside.errors import UserError

_WITHOUT_CLOCK = ("mp3", "aac")  # FFmpeg counts their frames, and joins damaged bytes to a frame
_LARGEST_FRAME_BYTES = 1500
_TAG = re.compile(rb"ID3[\2-\4]\0|APETAGEX")  # in files that were joined; it may hold a picture
_FRAME_OR_OLD_TAG = re.compile(rb"\xff[\xe0-\xff]|TAG")
_XING_SLACK_S = 1.0  # a header counts the padding too
_UNREAD_S, _UNREAD_SHARE = 5.0, 0.05  # an index, or a video's last pictures, stand for less


class CompressedSound:
    seekable = False

    def __init__(self, path: Path, opened: ExitStack) -> None:
        self._path = path
        with self._explaining_faults():
            track = self._open(opened)
            self.rate_hz, self.channel_count = track.rate, track.channels
            self.tags = track.metadata | track.container.metadata
            # Only MP4 has an index of all its packets.
            indexed = "mp4" in track.container.format.name and track.frames
            self._indexed_s = (track.duration or 0) * (track.time_base or 0) if indexed else 0
        self._unread = [track]  # opening takes as long as decoding a short clip

    @cached_property
    def frame_count(self) -> int:
        if self._indexed_s:
            return round(self._indexed_s * self.rate_hz)
        ticks, read_bytes, size = 0, 0, self._path.stat().st_size
        with self._track() as track:
            for lost, packet in _packets(track):
                ticks += lost + (packet.duration or 0)
                if packet.size:
                    read_bytes = size if packet.pos is None else packet.pos + packet.size
            is_mp3 = track.container.format.name == "mp3"
            ticks = max(ticks, self._ticks_by_xing(track)) if is_mp3 else ticks
            counted_s = float(ticks * (track.time_base or 0))
        unread_s = counted_s * (size / (read_bytes or size) - 1)
        if not is_mp3 and unread_s > max(_UNREAD_S, _UNREAD_SHARE * counted_s):
            counted_s += unread_s
        counted = round(counted_s * self.rate_hz)
        return counted or sum(len(frames) for _, frames in self.frames(self.rate_hz, 0))

    def _ticks_by_xing(self, track: av.AudioStream) -> int:
        """An MP3 with this header says how long it was, even if bytes have gone since."""
        with self._path.open("rb") as file:
            is_stated = re.search(rb"\0\0\0\0(Xing|Info)\0\0\0", file.read(2**16))
        return track.duration or 0 if is_stated else 0

    @cached_property
    def _is_as_long_as_stated(self) -> bool:
        with self._track() as track:
            ticks = sum(lost + (packet.duration or 0) for lost, packet in _packets(track))
            return abs(ticks - self._ticks_by_xing(track)) * (track.time_base or 0) < _XING_SLACK_S

    def frames(self, length: int, first: int) -> Iterator[tuple[int, np.ndarray]]:
        """Always from the start. Damaged or missing packets leave a gap."""
        waiting, done, tick = av.AudioFifo(), 0, Fraction(1, self.rate_hz)

        def take(least: int) -> Iterator[tuple[int, np.ndarray]]:
            nonlocal done
            while waiting.samples >= least and (frame := waiting.read(length, partial=True)):
                yield done, frame.to_ndarray().T
                done += frame.samples

        with self._track() as track:
            for lost_s, frame in self._decoded(track):
                if lost_s:
                    yield from take(1)
                    done += round(lost_s * self.rate_hz)
                frame.pts, frame.time_base = None, tick  # or the queue would insist on exact times
                waiting.write(frame)
                if waiting.samples >= length:
                    yield from take(length)
        yield from take(1)

    def _decoded(self, track: av.AudioStream) -> Iterator[tuple[float, av.AudioFrame]]:
        """Frames of one format, each with the seconds that were lost before it."""
        layout, tick_s = track.layout.name, float(track.time_base or 0)
        form, converter, lost = None, av.AudioResampler(), 0
        kind, frame_bytes = track.container.format.name, 0
        for missing, packet in _packets(track):
            lost += missing if missing * tick_s > GAP_S else 0
            try:
                frames = packet.decode()
            except av.FFmpegError:
                if _shows_cut(kind, bytes(packet), frame_bytes) and not self._is_as_long_as_stated:
                    return
                lost += packet.duration or 0
                continue
            frame_bytes = packet.size
            for frame in frames:
                # Files that were joined may change their format on the way.
                if form != (form := (frame.sample_rate, frame.layout.nb_channels)):
                    converter = av.AudioResampler("fltp", layout, self.rate_hz)
                for converted in converter.resample(frame):
                    yield lost * tick_s, converted
                    lost = 0

    @contextmanager
    def _track(self) -> Iterator[av.AudioStream]:
        """At its start."""
        with self._explaining_faults(), ExitStack() as opened:
            yield self._unread.pop() if self._unread else self._open(opened)

    def _open(self, opened: ExitStack) -> av.AudioStream:
        # A playlist under a recording's name must not make FFmpeg open a network address.
        name, options = str(self._path.absolute()), {"protocol_whitelist": "file"}
        container = opened.enter_context(av.open(name, options=options, metadata_errors="replace"))
        tracks = [each for each in container.streams.audio if each.codec_context]
        if not tracks or not tracks[0].channels:
            raise UserError(self._path, "has no sound track", "Use a file with sound")
        return tracks[0]

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            cause = "cannot be read: it is damaged, unfinished or of unknown format"
            raise UserError(self._path, cause, "Copy it again, or convert it to WAV") from error


def _shows_cut(kind: str, undecodable: bytes, frame_bytes: int) -> bool:
    """`frame_bytes` is the size of the last good frame, or 0 if there was none."""
    if kind not in _WITHOUT_CLOCK or not frame_bytes:
        return False
    if kind == "aac":  # FFmpeg skips to the next frame, and does not say how far
        return True
    if _FRAME_OR_OLD_TAG.match(undecodable):
        return False  # a damaged frame in its place, or the end of a file that was joined
    if _TAG.search(undecodable) or len(undecodable) > max(_LARGEST_FRAME_BYTES, 3 * frame_bytes):
        return False
    # Bytes that were only overwritten leave the next frame where it was. Padding adds one to some.
    frames = round(len(undecodable) / frame_bytes)
    return abs(len(undecodable) - frames * frame_bytes) > frames


def _packets(track: av.AudioStream) -> Iterator[tuple[int, "av.Packet[av.AudioStream]"]]:
    """Up to the real end, each with the ticks of the track's clock that are missing before it.

    A few ticks either way are only rounding.
    """
    assert isinstance(track.container, av.container.InputContainer)
    least, due = GAP_S / float(track.time_base or 1), None
    sound_bytes = sound_ticks = skipped = 0
    has_clock = track.container.format.name not in _WITHOUT_CLOCK
    with suppress(av.InvalidDataError, av.EOFError):  # a file that was cut short
        for packet in track.container.demux(track):
            pts = packet.pts
            missing = 0 if pts is None or due is None else pts - due
            due = None if pts is None else pts + (packet.duration or 0)
            yield skipped + (missing if missing > -least else 0), packet  # a joined file restarts
            skipped = 0
            if has_clock or not packet.duration:
                continue
            usual_bytes = packet.duration * sound_bytes / sound_ticks if sound_ticks else math.inf
            if packet.size <= max(_LARGEST_FRAME_BYTES, 3 * usual_bytes):
                sound_bytes, sound_ticks = sound_bytes + packet.size, sound_ticks + packet.duration
            elif not _TAG.search(bytes(packet)):
                skipped = round(packet.duration * (packet.size / usual_bytes - 1))
