"""Independent jobs on all cores."""

import fcntl
import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import current_process, get_context, parent_process
from queue import Queue
from threading import Thread
from typing import Any, BinaryIO, TypeVar

from roadside.errors import UserError
from roadside.system.memory import keep_freed_memory
from roadside.system.stopping import is_interrupted

Job = TypeVar("Job")
Result = TypeVar("Result")


def usable_cores() -> int:
    if current_process().daemon:  # a pool's worker may not start others
        return 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def on_all_cores(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    report: Callable[[float], None] = lambda share: None,
    batch: int = 1,
) -> Iterator[Result]:
    """Like `map`, in processes that take `batch` jobs at a time."""
    keep_freed_memory()
    workers = min(usable_cores(), len(jobs) // batch)
    # Other start methods import the main script again, which fails if it has no `__main__` guard.
    context = get_context("fork")
    pool = ProcessPoolExecutor(workers, context, _end_with_parent) if workers > 1 else None
    try:
        with _forking():
            results = pool.map(work, jobs, chunksize=batch) if pool else map(work, jobs)
        for done, result in enumerate(results, 1):
            report(done / len(jobs))
            yield result
    except BrokenExecutor as error:
        raise _lost_worker() from error
    finally:
        if pool:
            # It would wait for ever for the rest of a killed worker's result.
            pool.shutdown(wait=not is_interrupted(), cancel_futures=True)


def _lost_worker() -> UserError:
    cause = "was killed or crashed, perhaps for lack of memory"
    return UserError("a worker process", cause, "Free some memory and try again")


@contextmanager
def _forking() -> Iterator[None]:
    """A worker must not collect its parent's garbage.

    Some of that, such as FFmpeg's resampler, would wait for ever for the parent's threads.
    """
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, and they would wait for jobs for ever."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def chain_on_all_cores(
    work: Callable[[Job], Iterable[Result]], jobs: Sequence[Job], ahead: int
) -> Iterator[Result]:
    """Each job's results in turn. A process waits once `ahead` of its results are not yet taken."""
    if (cores := usable_cores()) == 1:
        yield from (result for job in jobs for result in work(job))
        return
    context, workers, pipes = get_context("fork"), min(cores, len(jobs)), []
    with ExitStack() as stack:
        for index in range(workers):
            receiver, sender = _pipe()
            pipes.append(stack.enter_context(receiver))
            arguments = work, jobs[index::workers], ahead, sender, pipes
            process = context.Process(target=_send_results, args=arguments, daemon=True)
            with sender, _forking():
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        for index in range(len(jobs)):
            while (result := _receive(pipes[index % workers])) is not None:
                if isinstance(result, Exception):
                    raise result
                yield result


def _receive(pipe: BinaryIO) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError) as error:  # between results, or within one
        raise _lost_worker() from error


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    """Pickle reads an array straight from a file, where `multiprocessing.Pipe` makes copies."""
    receiver, sender = os.pipe()
    if sys.platform == "linux":
        with suppress(PermissionError):  # this user has many large pipes already
            fcntl.fcntl(sender, fcntl.F_SETPIPE_SZ, 1 << 20)
    return os.fdopen(receiver, "rb"), os.fdopen(sender, "wb")


def _send_results(
    work: Callable[[Job], Iterable[Result]],
    jobs: Sequence[Job],
    ahead: int,
    sender: BinaryIO,
    receivers: Sequence[BinaryIO],
) -> None:
    """None ends each job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent()
    for receiver in receivers:
        receiver.close()
    ready: Queue[Result | Exception | None] = Queue(ahead)

    def produce() -> None:
        try:
            for job in jobs:
                for result in work(job):
                    ready.put(result)
                ready.put(None)
        except Exception as error:
            ready.put(error)

    Thread(target=produce, daemon=True).start()
    ended = 0
    with suppress(BrokenPipeError):
        while ended < len(jobs):
            pickle.dump(result := ready.get(), sender, protocol=5)
            sender.flush()
            ended += result is None
