"""How long work tells its caller about progress, and about faults that do not stop it."""

from collections.abc import Callable
from typing import NamedTuple

from roadside.errors import UserError


class Feedback(NamedTuple):
    progress: Callable[[float], None] = lambda share: None  # the share done, 0 to 1
    warn: Callable[[UserError], None] = lambda fault: None

    def stage(self, start: float, end: float) -> "Feedback":
        """For a part of the work, which runs from one share of the whole to another."""
        return Feedback(lambda share: self.progress(start + share * (end - start)), self.warn)


def _raise(fault: UserError) -> None:
    raise fault


QUIET, STRICT = Feedback(), Feedback(warn=_raise)
