"""A simulation as files: a site file, a recording for each node, and the truth."""

import hashlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
import soxr
import tomli_w
from pydantic import BaseModel, ValidationError

from passby.simulator.mixing import RATES_HZ
from passby.simulator.simulation import Simulation
from roadside.errors import UserError
from roadside.system.cores import on_all_cores
from roadside.tables.writing import write_table

FILE_RATE_HZ = 20_000
_MANIFEST = ".simulation.json"
_ELSEWHERE = "Choose an empty folder, or move that file away"


class _Manifest(BaseModel):
    """What a simulation wrote, so that the next one replaces nothing else."""

    version: Literal[1] = 1
    fingerprints: dict[str, str] = {}


def write_simulation(
    simulation: Simulation, folder: Path, progress: Callable[[float], None] = lambda share: None
) -> Path:
    """Write into `folder`, replacing an earlier simulation only. Returns the site file."""
    if folder.is_file():
        raise UserError(folder, "is a file", "Name a folder")
    names = ["site.toml", "truth.csv", *(f"{node.id}.wav" for node in simulation.posts)]
    earlier = _earlier_files(folder)
    for path in (folder / name for name in names):
        if path.exists() and path not in earlier:
            raise UserError(path, "is not an unchanged file of an earlier simulation", _ELSEWHERE)
    folder.mkdir(parents=True, exist_ok=True)
    _require_space(simulation, folder)
    with tempfile.TemporaryDirectory(prefix=".simulating-", dir=folder) as scratch:
        staging = Path(scratch)
        (staging / "site.toml").write_text(tomli_w.dumps(simulation.site_tables()))
        write_truth(simulation, staging / "truth.csv")
        node_ids = [node.id for node in simulation.posts]
        list(on_all_cores(partial(write_recording, simulation, staging), node_ids, progress))
        manifest = _Manifest(fingerprints={name: _fingerprint(staging / name) for name in names})
        (staging / _MANIFEST).write_text(manifest.model_dump_json())
        for path in earlier:
            path.unlink()
        for name in (_MANIFEST, *names):
            (staging / name).replace(folder / name)
    return folder / "site.toml"


def write_truth(simulation: Simulation, path: Path) -> None:
    rows = [(t.offset_s, t.label, round(t.speed_kmh, 1), t.direction) for t in simulation.truth]
    write_table(path, ["offset_s", "label", "speed_kmh", "direction"], rows)


def write_recording(simulation: Simulation, folder: Path, node_id: str) -> None:
    widths = Counter(simulation.tracks)
    streams = {
        channel: soxr.ResampleStream(RATES_HZ[channel], FILE_RATE_HZ, width)
        for channel, width in widths.items()
    }
    nothing = {channel: np.empty((0, width), np.float32) for channel, width in widths.items()}
    # Resamplers hold back unequal amounts, so each channel waits for the other.
    ready = dict(nothing)
    path = folder / f"{node_id}.wav"

    def write_ready(file: soundfile.SoundFile) -> None:
        length = min(map(len, ready.values()))
        frames = np.hstack([samples[:length] for samples in ready.values()])
        file.write(np.rint(frames.clip(-1, 1) * 32767).astype(np.int16))
        ready.update({channel: samples[length:] for channel, samples in ready.items()})

    try:
        with soundfile.SoundFile(path, "w", FILE_RATE_HZ, widths.total(), "PCM_16") as file:
            for block in simulation.blocks(node_id):
                more = streams[block.channel].resample_chunk(np.column_stack(block.tracks))
                ready[block.channel] = np.concatenate((ready[block.channel], more))
                write_ready(file)
            for channel, stream in streams.items():
                rest = stream.resample_chunk(nothing[channel], last=True)
                ready[channel] = np.concatenate((ready[channel], rest))
            write_ready(file)
    except soundfile.LibsndfileError as error:
        raise UserError(path, error.error_string, "Check that the disk has room") from error


def _earlier_files(folder: Path) -> list[Path]:
    path = folder / _MANIFEST
    if not path.exists():
        return []
    try:
        written = _Manifest.model_validate_json(path.read_bytes()).fingerprints
    except ValidationError as error:
        raise UserError(path, "is damaged or from a newer passby", _ELSEWHERE) from error
    named = (file for file in folder.iterdir() if file.name in written and file.is_file())
    return [file for file in named if _fingerprint(file) == written[file.name]]


def _fingerprint(path: Path) -> str:
    """The size and the first megabytes, which is all of any file but a recording."""
    with path.open("rb") as file:
        return f"{path.stat().st_size}-{hashlib.sha256(file.read(2**22)).hexdigest()}"


def _require_space(simulation: Simulation, folder: Path) -> None:
    tracks = len(simulation.posts) * len(simulation.tracks)
    needed, free = 2 * FILE_RATE_HZ * simulation.duration_s * tracks, shutil.disk_usage(folder).free
    if needed > free:
        cause = f"has {free / 1e9:.1f} GB free, and the recordings need {needed / 1e9:.1f} GB"
        raise UserError(folder, cause, "Simulate fewer minutes or nodes")
