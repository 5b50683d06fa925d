"""Clips on disk, as the excerpts that a node would have cut from them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from edge_node.features.bands import SHORTEST_SAMPLES
from edge_node.hearing.clip import excerpt_of
from edge_node.hearing.events import Excerpt
from edge_node.hearing.spectra import RATE_HZ
from edge_node.model import Model, Verdict
from edge_node.recording import read_clip
from passby.examples import Listed, list_examples
from roadside.cores import on_all_cores
from roadside.errors import UserError

# The last few cannot be decoded, and are listed so that they are named and not overlooked.
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".rf64", ".m4a", ".aac"}
# Enough to outweigh the start of a process.
CLIPS_IN_BATCH = 64

Report = Callable[[float], None]


def list_clips(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, SUFFIXES)


def read_excerpts(clips: Sequence[Listed], report: Report) -> Iterator[tuple[Listed, Excerpt]]:
    """A clip that cannot be read is named and skipped. If none can, that is the error."""
    faults: list[UserError] = []
    any_read = False
    for clip, read in zip(clips, on_all_cores(_read, clips, report, CLIPS_IN_BATCH), strict=True):
        if isinstance(read, UserError):
            faults.append(read)
        else:
            any_read = True
            yield clip, read
    if not any_read:
        raise faults[0]
    for fault in faults:
        click.echo(f"passby: {fault}", err=True)


def classify_clips(
    clips: Sequence[Listed], model: Model, report: Report
) -> Iterator[tuple[Listed, Verdict]]:
    given = {"geophone" for clip in clips if clip.geophone}
    model.require(given | {"microphone" for clip in clips if not clip.only_geophone})
    read = read_excerpts(clips, report)
    return ((clip, model.classify(excerpt, gated=False)) for clip, excerpt in read)


def _read(clip: Listed) -> Excerpt | UserError:
    whole: Excerpt = {}
    try:
        if not clip.only_geophone:
            whole["microphone"] = read_clip(clip.path)
        if clip.geophone:
            shares_file = clip.geophone == clip.path and not clip.only_geophone
            whole["geophone"] = read_clip(clip.geophone, 2 if shares_file else 1)
    except UserError as error:
        return error
    if min(map(len, whole.values())) < SHORTEST_SAMPLES:
        cause = f"is shorter than {SHORTEST_SAMPLES / RATE_HZ:.1f} s"
        return UserError(clip.path, cause, "Cut two or three seconds around the vehicle")
    return excerpt_of(whole)
