"""How every command stops at SIGINT, SIGTERM or SIGHUP. docs/limits.md says what users see.

Only the first signal counts, so a second one cannot break the cleaning up after the first.

A command is interrupted: its child processes are killed, `Interrupted` is raised in the main
thread, and the process then dies of the signal. An exception at an arbitrary moment can leave a
lock held, or be turned into another. So no error is shown from then on, and a deadline ends it.

A command that runs until it is stopped calls `stop_event`. From then on nothing is raised: the
event is set, and the command ends by itself.

This module is imported before any signal is handled, so it imports little.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
INTERRUPT_S = 3.0  # to remove drafts; also the longest wait for a call that Python cannot break
ORDERLY_STOP_S = 15.0  # under the units' TimeoutStopSec
_REMIND_S = 0.1
_TASKS = Path("/proc/self/task")
_SHOW_CURSOR = b"\x1b[?25h"


class Interrupted(BaseException):
    """Not a KeyboardInterrupt, which some libraries catch in order to carry on."""


class _Stop:
    def __init__(self) -> None:
        self.event = threading.Event()
        self.pid = os.getpid()
        self.number = 0  # of the first signal
        self.is_orderly = False
        self.limit_s = INTERRUPT_S
        self.may_raise = False

    def handle(self, number: int, _frame: object) -> None:
        """Runs in the main thread, between any two of its steps, so it takes no lock."""
        self.number = self.number or number
        if self.may_raise and os.getpid() == self.pid:  # a child has it just after a fork
            self.may_raise = False
            _kill_children()
            raise Interrupted

    def watch(self, wakeups: int) -> None:
        """Runs in a thread of its own, which hears of a signal even if the main thread is stuck."""
        while (number := os.read(wakeups, 1)[0]) not in SIGNALS:
            pass
        self.number = self.number or number
        self.event.set()
        since_s = time.monotonic()
        while time.monotonic() - since_s < self.limit_s:
            time.sleep(_REMIND_S)
            if self.may_raise:  # the signal went to another thread, or the exception was lost
                signal.pthread_kill(threading.main_thread().ident or 0, number)
        if os.isatty(2):  # a progress bar has had no chance to do this
            with suppress(OSError):
                os.write(2, _SHOW_CURSOR)
        _kill_children(os.WNOHANG)
        os._exit(128 + self.number)

    def on_unraisable(self, report: "sys.UnraisableHookArgs") -> None:
        if not self.number:
            sys.__unraisablehook__(report)
        elif report.exc_type is Interrupted:  # it was raised in a finaliser
            self.may_raise = True


_stop = _Stop()


def run_stoppable(command: Callable[[], object]) -> None:
    """Run the whole program. Call this once, in the main thread."""
    try:
        _listen()
        try:
            command()
        finally:
            _stop.may_raise = False
    except BaseException:
        if not is_interrupted():
            raise
    finally:
        _finish()


def stop_event(limit_s: float = ORDERLY_STOP_S) -> threading.Event:
    """From now on a signal only sets this event. The command then has `limit_s` to end."""
    _stop.may_raise, _stop.is_orderly, _stop.limit_s = False, True, limit_s
    return _stop.event


def is_interrupted() -> bool:
    return bool(_stop.number) and not _stop.is_orderly


def _listen() -> None:
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    threading.Thread(target=_stop.watch, args=[wakeups], name="stopping", daemon=True).start()
    sys.unraisablehook = _stop.on_unraisable
    threading.excepthook = _on_thread_error
    os.register_at_fork(after_in_child=_leave_signals_to_parent)
    _stop.may_raise = True
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, _stop.handle)


def _on_thread_error(report: threading.ExceptHookArgs) -> None:
    if not is_interrupted():
        threading.__excepthook__(report)


def _leave_signals_to_parent() -> None:
    signal.set_wakeup_fd(-1)
    _replace_handler(signal.SIG_DFL)


def _replace_handler(action: signal.Handlers) -> None:
    for number in SIGNALS:
        if signal.getsignal(number) == _stop.handle:
            signal.signal(number, action)


def _finish() -> None:
    if _stop.number:
        _kill_children()
    if is_interrupted():
        _die(_stop.number)
    # Python drops our handler as it ends. A repeated signal would then change the exit status.
    _replace_handler(signal.SIG_IGN if _stop.number else signal.SIG_DFL)


def _die(number: int) -> NoReturn:
    """By the signal itself, since only then does a shell stop the script that ran us."""
    with suppress(Exception):
        sys.stdout.flush()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # the first process of a container is not killed by its own signal


def _kill_children(wait_options: int = 0) -> None:
    """Each has ended when this returns, but its owner can still collect its exit status."""
    children: list[int] = []
    for task in list(_TASKS.iterdir()) if _TASKS.is_dir() else []:
        with suppress(OSError):  # its thread has ended
            children += map(int, (task / "children").read_text().split())
    for pid in children:
        with suppress(OSError):
            if os.getsid(pid) == os.getsid(0):  # a browser that we opened has its own, and stays
                os.kill(pid, signal.SIGKILL)
                os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | wait_options)
