"""Blocks into rotating WAV files, within a quota. Only `passby record` keeps sound."""

import shutil
from collections import deque
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from edge_node.detection.channel_stream import GAP_S
from edge_node.detection.events import Block
from edge_node.recordings.files import NAME, recording_name
from roadside.errors import UserError
from roadside.site.sensors import Channel

# Float keeps every source's samples exactly. Unlike FLAC, WAV is readable after a power cut.
SAMPLE_BYTES = 4
HEADER_BYTES = 128
LARGEST_FILE_BYTES = 1 << 30  # a WAV goes silently wrong at 4 GiB
FILES_IN_QUOTA = 10  # so that making room costs a tenth of the record at most
SPARE_BYTES = 50_000_000  # left free on the disk for a node's votes and the system


@dataclass
class _OpenFile:
    file: soundfile.SoundFile
    path: Path
    start_s: float
    end_s: float
    size: int = HEADER_BYTES


class Recorder(AbstractContextManager["Recorder"]):
    """A file for each sensor, and a new one after each gap. The oldest files are deleted."""

    def __init__(self, folder: Path, quota_bytes: int, file_s: float, epoch_s: float) -> None:
        """`epoch_s` is the date at which the blocks' clock read zero."""
        folder.mkdir(parents=True, exist_ok=True)
        self.saved = self.deleted = 0
        self._folder, self._file_s, self._epoch_s = folder, file_s, epoch_s
        ours = (path for path in folder.glob("*.wav") if NAME.fullmatch(path.name))
        self._kept = deque((path, path.stat().st_size) for path in sorted(ours))
        self._used = sum(size for _, size in self._kept)
        if self._used > quota_bytes:
            cause = f"already holds {self._used / 1e6:.0f} MB of recordings, more than the quota"
            raise UserError(folder, cause, "Raise --quota-mb, or choose another folder")
        self._quota = min(quota_bytes, self._used + shutil.disk_usage(folder).free - SPARE_BYTES)
        self._file_bytes = min(LARGEST_FILE_BYTES, self._quota // FILES_IN_QUOTA)
        self._open: dict[Channel, _OpenFile] = {}

    def __exit__(self, *exception: object) -> None:
        for channel in list(self._open):
            self.close(channel)

    def write(self, block: Block) -> None:
        size = SAMPLE_BYTES * len(block.samples) * len(block.tracks)
        if current := self._open.get(block.channel):
            gap_s, length_s = abs(block.start_s - current.end_s), block.start_s - current.start_s
            if gap_s > GAP_S or round(block.rate_hz) != current.file.samplerate:
                self.close(block.channel)
            elif length_s >= self._file_s or current.size + size > self._file_bytes:
                current.end_s = block.start_s
                self.close(block.channel)
        self._make_room(size + HEADER_BYTES)
        try:
            current = self._open.get(block.channel) or self._begin(block)
            current.file.write(np.column_stack(block.tracks))
        except (soundfile.LibsndfileError, AssertionError) as error:  # it asserts a whole write
            remedy = "Check its permissions and the free disk space"
            raise UserError(self._folder, "cannot be written", remedy) from error
        current.end_s = block.end_s
        current.size += size
        self._used += size

    def close(self, channel: Channel) -> None:
        if done := self._open.pop(channel, None):
            done.file.close()
            name = recording_name(channel, self._epoch_s + done.start_s, done.end_s - done.start_s)
            self._kept.append((done.path.replace(self._folder / name), done.size))
            self.saved += 1

    def _begin(self, block: Block) -> _OpenFile:
        path = self._folder / recording_name(block.channel, self._epoch_s + block.start_s)
        file = soundfile.SoundFile(path, "x", round(block.rate_hz), len(block.tracks), "FLOAT")
        self._used += HEADER_BYTES
        self._open[block.channel] = _OpenFile(file, path, block.start_s, block.start_s)
        return self._open[block.channel]

    def _make_room(self, size: int) -> None:
        while self._used + size > self._quota:
            if not self._kept:
                remedy = "Free some disk space, or raise --quota-mb"
                raise UserError(self._folder, "has no room for a recording", remedy)
            path, freed = self._kept.popleft()
            path.unlink(missing_ok=True)
            self._used -= freed
            self.deleted += 1
