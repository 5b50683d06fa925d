"""Clips on disk, as the excerpts that a node would have cut from them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from edge_node.classification.features.bands import SHORTEST_SAMPLES
from edge_node.classification.model import ClassPrediction, Model
from edge_node.detection.clip import excerpt_of
from edge_node.detection.events import Excerpt
from edge_node.detection.spectra import RATE_HZ
from edge_node.recordings.files import AUDIO_SUFFIXES
from edge_node.recordings.reading import read_clip
from passby.offline.examples import Listed, Read, list_examples, read_each
from passby.offline.feedback import Feedback
from roadside.errors import UserError
from roadside.site.sensors import Channel

CLIPS_IN_BATCH = 64  # enough work to be worth starting a process


def list_clips(sources: Sequence[Path]) -> list[Listed]:
    return list_examples(sources, AUDIO_SUFFIXES)


def channels_of(clip: Listed) -> dict[Channel, tuple[Path, int | None]]:
    """Each channel's file, and its number there. None is the first that is live."""
    if clip.only_geophone:
        return {"geophone": (clip.path, 1)}
    channels: dict[Channel, tuple[Path, int | None]] = {
        "microphone": (clip.path, 1 if clip.geophone == clip.path else None)
    }
    if clip.geophone:
        channels["geophone"] = clip.geophone, 2 if clip.geophone == clip.path else 1
    return channels


def read_excerpt(clip: Listed) -> Excerpt:
    whole = {channel: read_clip(*place) for channel, place in channels_of(clip).items()}
    return checked_excerpt(whole, clip.path)


def checked_excerpt(whole: Excerpt, name: object) -> Excerpt:
    if min(map(len, whole.values())) < SHORTEST_SAMPLES:
        cause = f"is shorter than {SHORTEST_SAMPLES / RATE_HZ:.1f} s"
        raise UserError(name, cause, "Cut two or three seconds around the vehicle")
    return excerpt_of(whole)


def read_clips(
    clips: Sequence[Listed], measure: Callable[[Excerpt], Read], feedback: Feedback
) -> Iterator[tuple[Listed, Read]]:
    """`measure` runs where the clip was read, so the sound need not pass between processes."""
    return read_each(clips, partial(_read_and_measure, measure), feedback, CLIPS_IN_BATCH)


def classify_clips(
    clips: Sequence[Listed], model: Model, feedback: Feedback
) -> Iterator[tuple[Listed, ClassPrediction]]:
    model.require({channel for clip in clips for channel in channels_of(clip)})
    read = read_clips(clips, model.header.rows, feedback)
    return ((clip, model.classify_rows(rows, gated=False)) for clip, rows in read)


def _read_and_measure(measure: Callable[[Excerpt], Read], clip: Listed) -> Read:
    return measure(read_excerpt(clip))
