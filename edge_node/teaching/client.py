"""A node's side of teaching: collect a lesson's passes, train, and report the result.

A lesson is not stored. After a restart the node reports the last one that it finished, and the
hub sends the current one again.
"""

import logging
import time
from itertools import islice

from edge_node.classification.voting import Voter
from edge_node.teaching.archive import Archive
from edge_node.teaching.job import Job, Task
from edge_node.teaching.registry import ModelRegistry, TrainingResult
from roadside.messages.teaching import (
    MAX_PASSES,
    REPEAT_S,
    Lesson,
    PassesToHub,
    PassesToNode,
    Progress,
)
from roadside.mqtt.link import Link
from roadside.system.memory import release_freed_memory

REPORT_S = 30.0
TRIES = 3  # of a training process that fails

log = logging.getLogger(__name__)


class TrainingClient:
    def __init__(self, link: Link, voter: Voter, registry: ModelRegistry, archive: Archive) -> None:
        self._link, self._voter, self._registry, self._archive = link, voter, registry, archive
        self._outcome = registry.record.latest
        self._lesson_id = self._outcome.lesson if self._outcome else None
        self._unfinished: Lesson | None = None
        self._missing: set[str] = set()
        self._job: Job | None = None
        self._tries = 0
        self._reported: Progress | None = None
        self._ask_s = self._report_s = 0.0

    def handle(self, message: Lesson | PassesToNode) -> None:
        if isinstance(message, Lesson):
            self._handle_lesson(message)
            return
        if message.wanted:
            self._archive.keep(message.wanted)
            energies = self._archive.read(message.wanted)
            self._link.publish(PassesToHub(node=message.node, energies=energies))
        if asked_for := self._missing & message.energies.keys():
            self._archive.restore({vote: message.energies[vote] for vote in asked_for})
            self._missing -= asked_for
            self._ask_s = 0.0

    def advance(self) -> None:
        if self._missing:
            self._ask()
        elif self._job:
            if result := self._job.result():
                self._finish(result)
        elif self._unfinished:
            self._start(self._unfinished)
        self._report()

    def stop_training(self) -> None:
        if self._job:
            self._job.close()
            self._job = None

    def _handle_lesson(self, lesson: Lesson) -> None:
        self._report_s = 0.0  # report at once: the hub sends this only if it lacks our progress
        serving = self._registry.serving
        if lesson.id != self._lesson_id or (serving and serving.outcome.lesson in lesson.withdrawn):
            self.stop_training()
            self._registry.withdraw(lesson.withdrawn)
            self._voter.model = self._registry.model
            self._lesson_id, self._outcome = lesson.id, self._registry.outcome_of(lesson.id)
            self._unfinished, self._missing, self._tries = None, set(), 0
            if lesson.id and not self._outcome:
                votes = [vote for times_s in lesson.passes.values() for vote in times_s]
                self._unfinished, self._missing = lesson, self._archive.keep(votes)

    def _ask(self) -> None:
        if time.monotonic() >= self._ask_s:
            self._ask_s = time.monotonic() + REPEAT_S
            wanted = tuple(islice(self._missing, MAX_PASSES))
            self._link.publish(PassesToHub(node=self._registry.node.id, wanted=wanted))

    def _start(self, lesson: Lesson) -> None:
        assert lesson.id
        serving = self._registry.serving
        task = Task(
            lesson=lesson,
            folder=self._registry.node_folder,
            channels=tuple(self._registry.node.sensors),
            current=self._voter.model.path,
            current_until_s=serving.until_s if serving else 0,
            out=self._registry.path_for(lesson.id),
        )
        self._job = Job(lesson.id, task)
        self._tries += 1

    def _finish(self, result: TrainingResult) -> None:
        self.stop_training()
        outcome = result.outcome
        log.info("lesson %s: %s", outcome.lesson, outcome.detail or outcome.verdict)
        if outcome.verdict != "failed":
            self._registry.add(result)
            self._voter.model = self._registry.model
        elif self._tries < TRIES:
            return
        self._unfinished, self._outcome = None, outcome
        release_freed_memory()  # the lesson and the former model took megabytes

    def _report(self) -> None:
        model, serving = self._voter.model, self._registry.serving
        progress = Progress(
            node=self._registry.node.id,
            model=model.path.name,
            classes=model.classes,
            untaught=model.is_starter,
            serving=serving.outcome if serving else None,
            lesson=self._lesson_id,
            outcome=self._outcome,
        )
        if progress != self._reported or time.monotonic() >= self._report_s:
            self._reported, self._report_s = progress, time.monotonic() + REPORT_S
            self._link.publish(progress)
