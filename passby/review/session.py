"""What `passby review` does: listen to a recording once, then serve its page."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from central_hub.counts.files.vehicle_columns import LONGEST_LABEL
from central_hub.web.address import bind, url_of
from central_hub.web.server import serve_routes
from edge_node.classification.voting import model_for
from passby.offline.feedback import QUIET, Feedback
from passby.offline.node_replay import recording_timeline
from passby.offline.options import OptionError
from passby.review.listening import listen
from passby.review.server import review_routes
from passby.review.sound import RecordedSound
from passby.review.tally import ReviewTally, read_answers
from roadside.errors import UserError
from roadside.labels import BACKGROUND, HEAVY, LIGHT, UNKNOWN
from roadside.site.hub import WebSettings

REVIEW_PORT = 8472
MOST_CLASSES = 9  # one for each key


class OpenReview(NamedTuple):
    url: str
    tally: ReviewTally
    passes: int


@contextmanager
def reviewing(
    recording: Path,
    out: Path | None = None,
    classes: Sequence[str] = (),
    channel: int | None = None,
    geophone_channel: int | None = None,
    model_file: Path | None = None,
    port: int | None = None,
    feedback: Feedback = QUIET,
) -> Iterator[OpenReview]:
    """The page is served until the context ends."""
    named = Path(os.path.normpath(recording.absolute()))
    out = out or named.with_name(f"{named.name if named.is_dir() else named.stem}-tally.csv")
    timeline = recording_timeline(recording, None, channel, geophone_channel)
    channels = {name for dated in timeline.recordings for name in dated.numbers}
    if "microphone" not in channels:
        raise UserError(recording, "has no microphone", "Name a recording that can be heard")
    model = model_for(model_file, channels)
    usual = (LIGHT, HEAVY) if model.is_starter else model.classes
    keys = _keys(classes or usual, list(read_answers(out).values()))
    with bind(WebSettings(port=port), REVIEW_PORT, "--port") as listener:
        share = 1.0 if all(dated.seekable for dated in timeline.recordings) else 0.6
        listened = listen(timeline, model, feedback.stage(0, share))
        tally = ReviewTally(out, [each.time_s for each in listened.marks], listened.observed)
        with (
            RecordedSound(timeline.recordings, feedback.stage(share, 1).progress) as sound,
            ThreadPoolExecutor(1) as thread,
        ):
            routes, stop = (
                review_routes(named.name, keys, listened, sound, tally),
                threading.Event(),
            )
            served = thread.submit(serve_routes, routes, listener, "review", None, stop)
            try:
                passes = sum(each.label is not None for each in listened.marks)
                yield OpenReview(url_of(listener), tally, passes)
            finally:
                stop.set()
                served.result()


def _keys(classes: Sequence[str], answered: Sequence[str]) -> list[str]:
    """The classes that get a key: those asked for, then any others that the tally has."""
    if len(classes) > MOST_CLASSES or not all(0 < len(name) <= LONGEST_LABEL for name in classes):
        remedy = f"Give up to {MOST_CLASSES}, like car,bus,truck"
        raise OptionError("--classes", "has too many, or an empty or very long one", remedy)
    names = dict.fromkeys([*classes, *answered])
    return [name for name in names if name not in (UNKNOWN, BACKGROUND)][:MOST_CLASSES]
