"""Whether the hub's own clock has been set since its board started. See docs/deploy.md."""

from contextlib import suppress
from pathlib import Path

from roadside.system.clock import SystemClock, boot_s, keeps_time_while_off

_STAMP_EVERY_S = 10.0  # less than a board takes to start, so no time is lived twice


class OwnClock:
    """Its stamp file names this boot once the clock is set, so a restart of the hub still knows.

    The installer makes systemd start the clock no earlier than the file's last change.
    """

    def __init__(self, stamp: Path) -> None:
        self._stamp, self._clock = stamp, SystemClock()
        set_in = self._stamped_boot()
        self._clock.is_set |= set_in == self._clock.boot or keeps_time_while_off()
        self.was_lost = bool(set_in) and not self.is_set  # as the last boot ended
        self._due_s = 0.0

    @property
    def is_set(self) -> bool:
        return self._clock.is_set

    def follow(self) -> None:
        steps = self._clock.steps
        self._clock.follow()
        if boot_s() >= self._due_s or steps != self._clock.steps:
            self._due_s = boot_s() + _STAMP_EVERY_S
            content = self._clock.boot if self.is_set else ""
            with suppress(OSError):  # the store reports a failing disk
                if self._stamped_boot() != content:
                    self._stamp.write_text(content)
                self._stamp.touch()

    def _stamped_boot(self) -> str:
        return self._stamp.read_text(errors="replace") if self._stamp.exists() else ""
