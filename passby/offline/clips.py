"""Clips on disk, as the excerpts that a node would have cut from them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from edge_node.classification.features.bands import SHORTEST_SAMPLES
from edge_node.classification.model import ClassPrediction, Model
from edge_node.detection.clip import excerpt_of
from edge_node.detection.events import Excerpt
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.reading import read_clip
from passby.offline.examples import Listed, Read, Report, list_examples, read_each
from roadside.errors import UserError
from roadside.site.sensors import Channel

# The last few cannot be decoded, and are listed so that they are named and not overlooked.
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".rf64", ".m4a", ".aac"}
# Enough to outweigh the start of a process.
CLIPS_IN_BATCH = 64


def list_clips(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, SUFFIXES)


def channels_of(clip: Listed) -> dict[Channel, tuple[Path, int]]:
    """Each channel's file, and its number there."""
    if clip.only_geophone:
        return {"geophone": (clip.path, 1)}
    channels: dict[Channel, tuple[Path, int]] = {"microphone": (clip.path, 1)}
    if clip.geophone:
        channels["geophone"] = clip.geophone, 2 if clip.geophone == clip.path else 1
    return channels


def read_excerpt(clip: Listed) -> Excerpt:
    whole = {channel: read_clip(*place) for channel, place in channels_of(clip).items()}
    if min(map(len, whole.values())) < SHORTEST_SAMPLES:
        cause = f"is shorter than {SHORTEST_SAMPLES / RATE_HZ:.1f} s"
        raise UserError(clip.path, cause, "Cut two or three seconds around the vehicle")
    return excerpt_of(whole)


def read_clips(
    clips: Sequence[Listed], digest: Callable[[Excerpt], Read], report: Report
) -> Iterator[tuple[Listed, Read]]:
    """`digest` runs where the clip was read, so the sound need not pass between processes."""
    return read_each(clips, partial(_digested, digest), report, CLIPS_IN_BATCH)


def read_excerpts(clips: Sequence[Listed], report: Report) -> Iterator[tuple[Listed, Excerpt]]:
    return read_each(clips, read_excerpt, report, CLIPS_IN_BATCH)


def classify_clips(
    clips: Sequence[Listed], model: Model, report: Report
) -> Iterator[tuple[Listed, ClassPrediction]]:
    model.require({channel for clip in clips for channel in channels_of(clip)})
    read = read_clips(clips, model.header.rows, report)
    return ((clip, model.classify_rows(rows, gated=False)) for clip, rows in read)


def heard_by(model: Model, clips: Sequence[Listed]) -> list[Listed]:
    """Those that have every channel which the model reads."""
    heard = [clip for clip in clips if channels_of(clip).keys() >= set(model.channels)]
    if not heard:
        model.require(channels_of(clips[0]))
    return heard


def _digested(digest: Callable[[Excerpt], Read], clip: Listed) -> Read:
    return digest(read_excerpt(clip))
