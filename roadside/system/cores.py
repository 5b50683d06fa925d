"""Independent jobs on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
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
    pool = ProcessPoolExecutor(workers) if workers > 1 else None
    try:
        results = pool.map(work, jobs, chunksize=batch) if pool else map(work, jobs)
        for done, result in enumerate(results, 1):
            report(done / len(jobs))
            yield result
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
