"""Clips on disk, as the excerpts that a node would have cut from them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from edge_node.features.bands import SHORTEST_SAMPLES
from edge_node.hearing.clip import excerpt_of
from edge_node.hearing.events import Excerpt
from edge_node.hearing.spectra import RATE_HZ
from edge_node.model import Model, Verdict
from edge_node.recording import read_clip
from passby.examples import Listed, list_examples, readable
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
    return readable(clips, on_all_cores(_read, clips, report, CLIPS_IN_BATCH))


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
