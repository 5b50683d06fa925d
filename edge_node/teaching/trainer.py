"""The training process: a task on standard input, and its result on standard output."""

import os
import sys
from contextlib import closing, suppress
from pathlib import Path

NICENESS = 10  # a tenth of a busy core


def main() -> None:
    # Counting has priority for CPU and memory, so set this before the heavy imports.
    os.nice(NICENESS)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")

    from edge_node.classification.model import Model
    from edge_node.teaching.archive import Archive
    from edge_node.teaching.counting import REACH_S, teach_counting
    from edge_node.teaching.job import Task
    from edge_node.teaching.packing import unpack
    from edge_node.teaching.validation import TrainingPass, combined, train_and_validate
    from roadside.storage.files import write_atomically

    task = Task.model_validate_json(sys.stdin.buffer.read())
    passes = []
    with closing(Archive(task.folder)) as archive:
        for label, times_s in task.lesson.passes.items():
            for vote, packed in archive.read(times_s).items():
                stored = unpack(packed or b"")
                if energies := {name: stored[name] for name in task.channels if name in stored}:
                    passes.append(TrainingPass(times_s[vote], energies, label))
        runs_s = [run for run in task.lesson.passed_s if run]
        candidates = {
            each
            for run in runs_s
            for each in archive.candidates(run[0] - REACH_S, run[-1] + REACH_S)
        }
    current = Model(task.current)
    counting = teach_counting(list(candidates), runs_s, current.header.counting)
    classes = train_and_validate(task.lesson, passes, current, task.current_until_s)
    result, content = combined(*classes, counting, current, task.current_until_s)
    if content:
        write_atomically(task.out, content)
    print(result.model_dump_json())


if __name__ == "__main__":
    main()
