"""A daemon's threads. One that fails is logged and started again, and disturbs no other."""

import importlib
import logging
import pkgutil
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Self

from roadside.errors import UserError
from roadside.system.backoff import Backoff

_RETRY_S = (1.0, 60.0)  # the first wait before starting again, and the longest
_RECOVERED_S = 30.0  # a worker that has run this long since it failed has recovered
_JOIN_S = 5.0

log = logging.getLogger(__name__)


class Workers:
    """Leaving the context sets `stop`, and gives the workers a few seconds to end."""

    def __init__(
        self, stop: threading.Event, on_failure: Callable[[BaseException], None] | None = None
    ) -> None:
        self._stop, self._on_failure = stop, on_failure
        self._threads: list[threading.Thread] = []
        self._failures: dict[str, tuple[str, float]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        deadline = time.monotonic() + _JOIN_S
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    @property
    def failing(self) -> dict[str, str]:
        """The cause, for each worker that has failed lately."""
        now_s = time.monotonic()
        failures = self._failures.copy()
        return {name: cause for name, (cause, until_s) in failures.items() if now_s < until_s}

    def start(self, name: str, work: Callable[[], object]) -> None:
        """Run `work` until it returns."""
        thread = threading.Thread(target=self._supervise, args=(name, work), name=name, daemon=True)
        self._threads.append(thread)
        thread.start()

    def start_all(self, package: ModuleType, daemon: object) -> None:
        """Start `run(daemon)` of each module in the package."""
        for module in pkgutil.iter_modules(package.__path__):
            self.start(module.name, partial(_run, f"{package.__name__}.{module.name}", daemon))

    def _supervise(self, name: str, work: Callable[[], object]) -> None:
        retry = Backoff(*_RETRY_S)
        while not self._stop.is_set():
            started_s = time.monotonic()
            try:
                work()
                return
            except (Exception, SystemExit) as error:
                if self._on_failure:
                    self._on_failure(error)
                    if self._stop.is_set():
                        return
                if time.monotonic() - started_s > _RECOVERED_S:
                    retry.reset()
                self._record_failure(name, error, retry.wait_s)
            self._stop.wait(retry.wait_s)
            retry.lengthen()

    def _record_failure(self, name: str, error: BaseException, wait_s: float) -> None:
        expected = isinstance(error, UserError | OSError | sqlite3.OperationalError)
        cause = str(error) if expected else repr(error)
        if self.failing.get(name) != cause:
            log.error("%s failed, and will be tried again: %s", name, cause, exc_info=not expected)
        self._failures[name] = cause, time.monotonic() + wait_s + _RECOVERED_S


def _run(module_name: str, daemon: object) -> None:
    importlib.import_module(module_name).run(daemon)
