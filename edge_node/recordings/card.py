"""What a user's files and folders hold, and which of it is used."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from edge_node.recordings import dead_channels
from edge_node.recordings.files import AUDIO_SUFFIXES, NAME, choose_channels, search_folder
from edge_node.recordings.reading import Recording
from edge_node.recordings.stamps import Stamp, stamp_in_name, stamp_of
from roadside.errors import UserError
from roadside.site.sensors import Channel, Pair
from roadside.system.cores import on_all_cores

FILES_IN_BATCH = 16  # enough work to be worth starting a process
SAME_LENGTH_S = 0.2  # encoders pad a copy by less than this
SAME_START = timedelta(seconds=2)
# The end of a track's name. A take that was split adds the part's number after it.
_TRACK = re.compile(
    r"(?:[-_ ](?:Tr(?:ack)? ?[\dLR][\w&]*?|Tr[A-Z]+|Ch ?\d+|LR|MS|XY|BU|MIX|L|R)"  # Zoom and others
    r"|(?<=_\d{4})(?:S\d\d?|D(?:\d\d)?)|(?<=TASCAM_\d{4})_\d(?:-\d)?"  # Tascam
    r"|(?<=^4CH\d{3})[IM]|(?<=^SR\d{3})(?:XY|MS))"  # Zoom H4n and H2n
    r"(?=(?:-\d{4})?$)",
    re.IGNORECASE,
)


@dataclass(eq=False)
class CardFile:
    path: Path
    argument: int = 0  # which of the user's paths it came from
    fault: UserError | None = None  # why it is not used
    lost: bool = False  # it should have held sound, so it leaves a gap
    stamp: Stamp | None = None
    duration_s: float = 0.0
    numbers: Mapping[Channel, int] = field(default_factory=dict)  # each sensor's channel
    levels_db: np.ndarray | None = None  # only if there are channels to choose from
    triggered: bool = False
    seekable: bool = False
    stretch: float = 1.0
    channel_found: bool = False


def read_card(
    paths: Sequence[Path], numbers: Mapping[Channel, int], pair: Pair | None = None
) -> list[CardFile]:
    """Every file, in order of name. With no microphone in `numbers`, a live channel is found."""
    files: list[CardFile] = []
    for argument, path in enumerate(paths):
        path.stat()  # a wrong path is an error, not a gap
        found: list[tuple[Path, str | None]]
        found = list(search_folder(path)) if path.is_dir() else [(path, None)]
        if all(reason for _, reason in found):
            if len(paths) == 1:
                raise UserError(
                    path, "holds no recordings", "Name a folder of sound or video files"
                )
            found = [(path, "holds no recordings")]
        for each, reason in found:
            fault = UserError(each, reason, "It is not used") if reason else None
            files.append(CardFile(each, argument, fault))
    files = list(on_all_cores(partial(_examine, numbers, pair), files, batch=FILES_IN_BATCH))
    _drop_file_numbers(files)
    if "microphone" not in numbers:
        _choose_microphones([file for file in files if file.levels_db is not None])
    return files


def _examine(numbers: Mapping[Channel, int], pair: Pair | None, file: CardFile) -> CardFile:
    if file.fault:
        return file
    file.stamp = stamp_in_name(file.path)
    try:
        with Recording(file.path) as recording:
            file.stamp, file.duration_s = stamp_of(recording), recording.duration_s
            file.triggered, file.seekable = recording.triggered, recording.seekable
            named = NAME.fullmatch(file.path.name)
            # `passby record` gives a pair two channels.
            if named and recording.channel_count <= 1 + (named[2] == "microphone"):
                given = numbers.get("microphone", 1) if recording.channel_count == 2 else 1
                file.numbers = {cast(Channel, named[2]): given}
                recording.require(file.numbers, pair)
                # A file that was cut since no longer has the length in its name.
                if named[3] and abs(float(named[3]) / file.duration_s - 1) < 0.1:
                    file.stretch, file.duration_s = (
                        float(named[3]) / file.duration_s,
                        float(named[3]),
                    )
                return file
            file.numbers = choose_channels(numbers.get("microphone"), numbers.get("geophone"))
            if recording.channel_count == 1 and numbers == {"geophone": 1}:
                file.numbers = numbers
            recording.require(file.numbers, pair)
            if recording.channel_count > len(file.numbers) and not pair:
                file.levels_db = recording.probe_levels()
                if "geophone" in numbers:  # it is no rival to the microphone
                    file.levels_db[:, numbers["geophone"] - 1] = dead_channels.SILENCE_DB
                elif "microphone" in numbers:
                    _refuse_dead(file.path, file.levels_db, numbers["microphone"])
    except UserError as error:
        file.fault, file.lost = UserError(*error.args), file.path.suffix.lower() in AUDIO_SUFFIXES
    return file


def _drop_file_numbers(files: Sequence[CardFile]) -> None:
    """20270301_0001 and 20270301_0002 are two takes, not two minutes after midnight."""
    numbered = [file for file in files if re.search(r"\d{8}[-_]\d{4}$", file.path.stem)]
    for folder in _groups(numbered, lambda file: file.path.parent):
        endings = [int(file.path.stem[-4:]) for file in folder]
        if max(endings) < 100 and any(ending % 5 for ending in endings):
            for file in folder:
                file.stamp = None if file.stamp and file.stamp.doubtful else file.stamp


def _refuse_dead(path: Path, levels_db: np.ndarray, number: int) -> None:
    if dead_channels.dead(levels_db)[number - 1]:
        live = np.argmax(dead_channels.varying(levels_db)) + 1
        raise UserError(path, f"channel {number} is dead", f"Try --channel {live}")


def _choose_microphones(files: Sequence[CardFile]) -> None:
    """A file in which nothing happens takes the channel of the file before it, or after it."""
    for alike in _groups(files, lambda file: np.shape(cast(np.ndarray, file.levels_db))):
        found = [dead_channels.first_live(cast(np.ndarray, file.levels_db)) for file in alike]
        index = next((index for index in found if index is not None), None)
        for file, own in zip(alike, found, strict=True):
            if (index := index if own is None else own) is not None:
                file.channel_found = index + 1 != file.numbers["microphone"]
                file.numbers = {**file.numbers, "microphone": index + 1}


def drop_repeats(files: Iterable[CardFile]) -> None:
    """Give a fault to each file that holds the same time as another, so that it counts once."""
    files = list({file.path: file for file in files}.values())

    def left() -> list[CardFile]:
        return [file for file in files if not file.fault]

    for same in _groups(left(), lambda file: (file.stamp, file.path.stat().st_size)):
        for file in same[1:] if same[0].stamp else []:
            if filecmp.cmp(file.path, same[0].path, shallow=False):
                file.fault = UserError(file.path, f"is a copy of {same[0].path}", "It is not used")
    for take in _groups(left(), lambda file: (file.path.parent, _TRACK.sub("", file.path.stem))):
        _keep_one_track(take)
    for take in _groups([file for file in left() if file.stamp], _moment):
        _keep_one_track(take)


def _moment(file: CardFile) -> Hashable:
    return file.path.parent, file.stamp, stamp_in_name(file.path), tuple(file.numbers)


def _keep_one_track(take: list[CardFile]) -> None:
    """Files of unequal length are parts that follow each other, and are all kept."""
    if len(take) < 2 or np.ptp([file.duration_s for file in take]) > SAME_LENGTH_S:
        return
    times = [file.stamp.time.replace(tzinfo=None) for file in take if file.stamp]
    if times and max(times) - min(times) > SAME_START:
        return
    take.sort(key=lambda file: file.path.suffix.lower() != ".wav")
    levels_db = np.column_stack([_microphone_levels(file) for file in take])
    kept = take.pop(dead_channels.first_live(levels_db) or 0)
    for file in take:
        cause = f"is another track or copy of {kept.path.name}"
        file.fault = UserError(file.path, cause, "To use it instead, name it alone")


def _microphone_levels(file: CardFile) -> np.ndarray:
    try:
        with Recording(file.path) as recording:
            return recording.probe_levels()[:, file.numbers.get("microphone", 1) - 1]
    except UserError:
        return np.full(2, dead_channels.SILENCE_DB)


def _groups(files: Iterable[CardFile], key: Callable[[CardFile], Hashable]) -> list[list[CardFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())
