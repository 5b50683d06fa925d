"""One training run, in its own process, which frees its memory and is safe to kill."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from edge_node.teaching.registry import TrainingResult
from roadside.messages.message import Part
from roadside.messages.teaching import Lesson, Outcome
from roadside.site.sensors import Channel

LONGEST_S = 3600.0


class Task(Part):
    lesson: Lesson
    folder: Path
    channels: tuple[Channel, ...]  # that the node has now
    current: Path
    current_until_s: int
    out: Path


class Job:
    def __init__(self, lesson: str, task: Task) -> None:
        self._lesson, self._deadline_s = lesson, time.monotonic() + LONGEST_S
        # Files, since a pipe that nobody reads would block one side.
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile() as given:
            given.write(task.model_dump_json().encode())
            given.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "edge_node.teaching.trainer"],
                stdin=given,
                stdout=self._output,
                process_group=0,  # only the parent process handles Ctrl-C
            )

    def result(self) -> TrainingResult | None:
        """None while it runs."""
        if time.monotonic() > self._deadline_s:
            self._process.kill()
        code = self._process.poll()
        if code is None:
            return None
        if code:
            detail = "it was killed, perhaps for lack of memory" if code < 0 else "its log says why"
            outcome = Outcome(lesson=self._lesson, verdict="failed", detail=detail)
            return TrainingResult(outcome=outcome)
        self._output.seek(0)
        return TrainingResult.model_validate_json(self._output.read())

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()
