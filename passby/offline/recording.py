"""Live sensors, saved as WAV files."""

import logging
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from edge_node.capture.clock import SystemClock
from edge_node.capture.session import interactive_events
from edge_node.capture.source import Lost, Source
from edge_node.recordings.recorder import Recorder


def record(
    sources: Sequence[Source],
    out: Path,
    stop: Event,
    duration: float | None,
    file_minutes: float,
    quota_mb: int,
) -> Recorder:
    with Recorder(out, quota_mb * 10**6, file_minutes * 60, SystemClock().boot_epoch_s) as recorder:
        logging.getLogger(__name__).info("Recording into %s. Ctrl-C ends it.", out)
        for event in interactive_events(sources, stop, duration):
            if isinstance(event, Lost):
                recorder.close(event.channel)
            else:
                recorder.write(event)
    return recorder
