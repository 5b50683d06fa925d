"""The date of each boot of a live survey. No I/O."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from roadside.arrays import Interval
from roadside.errors import UserError
from roadside.messages.message import utc


class Boot(NamedTuple):
    epoch_s: float  # when its boot clock read zero, by the system clock
    clock_set: bool
    undated: bool  # known to have had a wrong date. Release 0.3.0 and earlier did not find out
    observed: Sequence[Interval]  # on the boot clock, in order


def boot_epochs_s(
    boots: Sequence[Boot], starts_s: Sequence[float]
) -> tuple[list[float], list[str]]:
    """With notes for the report. `starts_s` say when the undated boots began to listen.

    Those left over follow each other from 1970-01-01, as undated recordings do.
    """
    if len(starts_s) > (undated := sum(boot.undated for boot in boots)):
        cause = f"the survey has {undated} run(s) with no date"
        raise UserError("--start", cause, "Give at most one for each")
    epochs_s, notes, given_s = [], [], list(starts_s)
    reached_s, undated_s = -math.inf, 0.0
    for number, (epoch_s, clock_set, is_undated, observed) in enumerate(boots):
        first_s, last_s = observed[0][0], observed[-1][1]
        if is_undated and given_s:
            epoch_s = given_s.pop(0) - first_s
        elif is_undated:
            notes.append(
                f"The clock was never set in run {number + 1}, so its dates and hours of day are"
                f" unknown, and it is put at {utc(undated_s):%Y-%m-%d %H:%M} UTC. The clock read"
                f" {utc(epoch_s + first_s):%Y-%m-%dT%H:%M:%SZ} then. Give --start to date it."
            )
            epoch_s, undated_s = undated_s - first_s, undated_s + last_s - first_s
        elif number and not clock_set:
            # A board with no clock of its own starts at the last time that it saved.
            epoch_s = max(epoch_s, reached_s - first_s)
            notes.append(f"The clock was not set after restart {number}: dates may be early.")
        epochs_s.append(epoch_s)
        reached_s = epoch_s + last_s
    if starts_s:
        _require_apart(boots, epochs_s)
    return epochs_s, notes


def _require_apart(boots: Sequence[Boot], epochs_s: Sequence[float]) -> None:
    runs = sorted(
        (epoch_s + boot.observed[0][0], epoch_s + boot.observed[-1][1])
        for boot, epoch_s in zip(boots, epochs_s, strict=True)
    )
    for (_, end_s), (start_s, _) in pairwise(runs):
        if start_s < end_s:
            cause = f"makes two runs overlap at {utc(start_s):%Y-%m-%d %H:%M} UTC"
            raise UserError("--start", cause, "Correct it, or give --time-zone")
