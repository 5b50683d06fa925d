"""Independent jobs on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import current_process, get_context
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def on_all_cores(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    report: Callable[[float], None] = lambda share: None,
    batch: int = 1,
) -> Iterator[Result]:
    """Like `map`, in processes that take `batch` jobs at a time."""
    workers = min(os.cpu_count() or 1, len(jobs) // batch)
    parallel = workers > 1 and not current_process().daemon  # a pool's worker may not start others
    # Other start methods import the main script again, which fails if it has no `__main__` guard.
    pool = ProcessPoolExecutor(workers, get_context("fork")) if parallel else None
    try:
        results = pool.map(work, jobs, chunksize=batch) if pool else map(work, jobs)
        for done, result in enumerate(results, 1):
            report(done / len(jobs))
            yield result
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
