"""A survey of what a device hears."""

import logging
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from threading import Event

from central_hub.counts.traffic import ObservedTraffic
from edge_node.capture.audio import AudioInput
from edge_node.capture.monitor import SensorMonitor
from edge_node.capture.session import interactive_events
from edge_node.capture.source import Source
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter, model_for
from edge_node.detection.events import Pass
from edge_node.detection.pair.movement import Movement
from passby.offline.classing import classing_of
from passby.offline.survey.store import open_survey, read_traffic, save_counts, save_model
from roadside.arrays import Interval, QueueSpell
from roadside.labels import BACKGROUND
from roadside.site.sensors import Channel, Pair
from roadside.system.clock import SystemClock, boot_s, keeps_time_while_off
from roadside.system.service import sole_copy

SAVE_S = 10.0  # the most that a power cut can lose

log = logging.getLogger(__name__)


def survey_device(
    path: Path,
    device: str | None,
    numbers: Mapping[Channel, int],
    model: Path | None,
    stop: Event,
    duration_s: float | None,
    pair: Pair | None = None,
) -> ObservedTraffic:
    doing = "Adding to the survey" if path.exists() else "Starting a survey"
    with sole_copy(path.with_suffix(".lock"), f"the survey {path}"), open_survey(path) as db:
        log.info("%s in %s. Ctrl-C ends it with a report.", doing, path)
        source = AudioInput(device, numbers, pair=pair)
        listen(db, [source], model_for(model, numbers), stop, duration_s)
        return read_traffic(db)


def listen(
    db: sqlite3.Connection,
    sources: Sequence[Source],
    model: Model,
    stop: Event,
    duration_s: float | None = None,
) -> None:
    channels = [channel for source in sources for channel in source.channels]
    monitor = SensorMonitor(channels, load_gate(model))
    clock, voter = SystemClock(), Voter("survey", model)
    clock.is_set = clock.is_set or keeps_time_while_off()
    if not clock.is_set:
        log.warning("The clock is not set. Set it before the power goes off, to date these counts.")
    save_model(db, classing_of(model))
    passes: list[tuple[float, str, Movement | None]] = []
    spells: list[QueueSpell] = []
    observed: list[Interval] = []  # all three wait here while the disk is full

    def count(heard: Iterable[Pass]) -> None:
        for one in heard:
            if (label := voter.classify(one).label) != BACKGROUND:
                passes.append((one.time_s, label, one.movement))
                log.info("heard: %s%s", label, f", {one.movement}" if one.movement else "")

    def save() -> None:
        clock.follow()
        observed.extend(monitor.observed())
        spells.extend(monitor.queues.take())
        save_counts(db, clock, passes, observed, spells)
        spells.clear()
        passes.clear()
        observed.clear()

    due_s = boot_s() + SAVE_S
    for event in interactive_events(sources, stop, duration_s):
        health = monitor.health[event.channel]
        before = health.fault
        count(monitor.push(event))
        if health.fault not in (before, None) and health.state != "lost":
            log.warning("%s: %s", event.channel, health.fault)
        if boot_s() >= due_s:
            due_s = boot_s() + SAVE_S
            try:
                save()
            except sqlite3.OperationalError as error:
                log.warning("counts wait in memory: %s", error)
    count(monitor.finish())
    save()
