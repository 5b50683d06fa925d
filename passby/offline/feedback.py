"""How long work tells its caller about progress, and about faults that do not stop it."""

import logging
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from roadside.errors import UserError

Result = TypeVar("Result")


class Feedback(NamedTuple):
    progress: Callable[[float], None] = lambda share: None  # the share done, 0 to 1
    warn: Callable[[UserError], None] = logging.getLogger("passby").info

    def stage(self, start: float, end: float) -> "Feedback":
        """For a part of the work, which runs from one share of the whole to another."""
        return Feedback(lambda share: self.progress(start + share * (end - start)), self.warn)


def attempt(work: Callable[..., Result], *arguments: object) -> Result | UserError:
    """Returns the fault, so that one bad job does not stop the others."""
    try:
        return work(*arguments)
    except UserError as error:
        return UserError(*error.args)  # without its traceback, which holds all that was read


def _raise(fault: UserError) -> None:
    raise fault


QUIET, STRICT = Feedback(), Feedback(warn=_raise)
