"""A node's side of teaching: gather a lesson's passes, train, and say how it went.

A lesson is not stored. After a restart the node reports the last one that it finished, and the
hub sends the current one again.
"""

import ctypes
import logging
import time
from itertools import islice

from edge_node.classification.voting import Voter
from edge_node.teaching.archive import Archive
from edge_node.teaching.job import Job, Task
from edge_node.teaching.registry import ModelRegistry, TrainingResult
from roadside.messages.teaching import (
    MOST_PASSES,
    REPEAT_S,
    Lesson,
    PassesToHub,
    PassesToNode,
    Progress,
)
from roadside.mqtt.link import Link

REPORT_S = 30.0
TRIES = 3  # of a training that dies

log = logging.getLogger(__name__)


class TrainingClient:
    def __init__(self, link: Link, voter: Voter, shelf: ModelRegistry, archive: Archive) -> None:
        self._link, self._voter, self._shelf, self._archive = link, voter, shelf, archive
        self._outcome = self._shelf.latest
        self._lesson_id = self._outcome.lesson if self._outcome else None
        self._unfinished: Lesson | None = None
        self._lacking: set[str] = set()
        self._job: Job | None = None
        self._tries = 0
        self._reported: Progress | None = None
        self._ask_s = self._report_s = 0.0

    def take(self, message: Lesson | PassesToNode) -> None:
        if isinstance(message, Lesson):
            self._take_lesson(message)
            return
        if message.wanted:
            self._archive.hold(message.wanted)
            energies = self._archive.read(message.wanted)
            self._link.publish(PassesToHub(node=message.node, energies=energies))
        if asked_for := self._lacking & message.energies.keys():
            self._archive.restore({vote: message.energies[vote] for vote in asked_for})
            self._lacking -= asked_for
            self._ask_s = 0.0

    def advance(self) -> None:
        if self._lacking:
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

    def _take_lesson(self, lesson: Lesson) -> None:
        self._report_s = 0.0  # the hub would not have sent it if it knew how things stand
        serving = self._shelf.serving
        if lesson.id != self._lesson_id or (serving and serving.outcome.lesson in lesson.withdrawn):
            self.stop_training()
            self._shelf.withdraw(lesson.withdrawn)
            self._voter.model = self._shelf.model
            self._lesson_id, self._outcome = lesson.id, self._shelf.outcome_of(lesson.id)
            self._unfinished, self._lacking, self._tries = None, set(), 0
            if lesson.id and not self._outcome:
                votes = [vote for times_s in lesson.passes.values() for vote in times_s]
                self._unfinished, self._lacking = lesson, self._archive.hold(votes)

    def _ask(self) -> None:
        if time.monotonic() >= self._ask_s:
            self._ask_s = time.monotonic() + REPEAT_S
            wanted = tuple(islice(self._lacking, MOST_PASSES))
            self._link.publish(PassesToHub(node=self._shelf.node.id, wanted=wanted))

    def _start(self, lesson: Lesson) -> None:
        assert lesson.id
        serving = self._shelf.serving
        task = Task(
            lesson=lesson,
            folder=self._shelf.node_folder,
            channels=tuple(self._shelf.node.sensors),
            current=self._voter.model.path,
            current_until_s=serving.until_s if serving else 0,
            out=self._shelf.path_for(lesson.id),
        )
        self._job = Job(lesson.id, task)
        self._tries += 1

    def _finish(self, result: TrainingResult) -> None:
        self.stop_training()
        outcome = result.outcome
        log.info("lesson %s: %s", outcome.lesson, outcome.detail or outcome.verdict)
        if outcome.verdict != "failed":
            self._shelf.add(result)
            self._voter.model = self._shelf.model
        elif self._tries < TRIES:
            return
        self._unfinished, self._outcome = None, outcome
        # glibc would keep the megabytes that the lesson and the former model took.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)

    def _report(self) -> None:
        model, serving = self._voter.model, self._shelf.serving
        progress = Progress(
            node=self._shelf.node.id,
            model=model.path.name,
            classes=model.classes,
            serving=serving.outcome if serving else None,
            lesson=self._lesson_id,
            outcome=self._outcome,
        )
        if progress != self._reported or time.monotonic() >= self._report_s:
            self._reported, self._report_s = progress, time.monotonic() + REPORT_S
            self._link.publish(progress)
