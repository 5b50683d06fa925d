"""A survey of what a device hears."""

import logging
import sqlite3
from collections.abc import Iterable, Sequence
from threading import Event

from edge_node.capture.clock import SystemClock, boot_s
from edge_node.capture.monitor import Interval, SensorMonitor
from edge_node.capture.sensor_health import FAULTS
from edge_node.capture.session import interactive_events
from edge_node.capture.source import Source
from edge_node.classification.model import Model
from edge_node.detection.events import Pass
from passby.offline.survey.store import note
from roadside.labels import BACKGROUND

SAVE_S = 10.0  # what a power cut can cost

log = logging.getLogger(__name__)


def listen(
    db: sqlite3.Connection,
    sources: Sequence[Source],
    model: Model,
    stop: Event,
    duration_s: float | None = None,
) -> None:
    watch = SensorMonitor([channel for source in sources for channel in source.channels])
    clock = SystemClock()
    passes: list[tuple[float, str]] = []
    observed: list[Interval] = []  # both wait here while the disk is full

    def count(heard: Iterable[Pass]) -> None:
        for one in heard:
            if (label := model.classify(one.excerpt).label) != BACKGROUND:
                passes.append((one.time_s, label))
                log.info("heard: %s", label)

    def save() -> None:
        clock.follow()
        observed.extend(watch.observed())
        note(db, clock, passes, observed)
        passes.clear()
        observed.clear()

    due_s = boot_s() + SAVE_S
    for event in interactive_events(sources, stop, duration_s):
        health = watch.health[event.channel]
        before = health.state
        count(watch.push(event))
        if health.state != before and health.state in FAULTS:
            log.warning("%s: %s", event.channel, health.fault)
        if boot_s() >= due_s:
            due_s = boot_s() + SAVE_S
            try:
                save()
            except sqlite3.OperationalError as error:
                log.warning("counts wait in memory: %s", error)
    count(watch.finish())
    save()
