"""Finds what the centre lacks of each hub's record, and asks for it again.

It asks each hub for its totals now and then. Where its own are lower it asks for finer totals,
from blocks to days to hours, and then for just those hours again.
"""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from central_hub.centre.store.database import Database
from central_hub.centre.store.records import revision_sums
from roadside.messages.message import utc
from roadside.messages.resend import HOUR_S, Record, Request, Totals

_ASK_S = (5.0, 900.0)  # between checks: soon after a loss, and at the longest
_CONFIRM_S = 30.0
_CHECKS_AT_ONCE = 100  # a tenth of what a broker queues by default
_UNANSWERED = 4  # requests, over 75 s

log = logging.getLogger(__name__)


@dataclass
class _Check:
    due_s: float = 0.0
    wait_s: float = field(default_factory=lambda: _ASK_S[0])
    unanswered: int = 0
    has_asked: bool = False
    was_complete: bool = False
    missing: dict[bool, int] = field(default_factory=dict)  # by whether the totals were whole

    def postpone(self) -> None:
        self.due_s = time.monotonic() + self.wait_s


class CatchUp:
    def __init__(self, ask: Callable[[str, Request], None]) -> None:
        self._ask = ask
        self._checks: dict[str, _Check] = {}  # for each hub that is online

    def watch(self, site_id: str) -> None:
        self._checks.setdefault(site_id, _Check())

    def forget(self, site_id: str) -> None:
        self._checks.pop(site_id, None)

    def check_soon(self, site_id: str) -> None:
        self._checks[site_id] = _Check()

    def ask_those_due(self, owns: Callable[[str], bool]) -> None:
        now_s = time.monotonic()
        due = (pair for pair in self._checks.items() if now_s >= pair[1].due_s and owns(pair[0]))
        for site_id, check in islice(due, _CHECKS_AT_ONCE):
            if check.unanswered == _UNANSWERED:
                topic = Request.topic_for(site_id)
                log.warning("%r does not answer. May this login publish on %s?", site_id, topic)
            self._ask(site_id, Request(want="totals"))
            check.postpone()
            check.unanswered, check.has_asked = check.unanswered + 1, True
            check.wait_s = min(2 * check.wait_s, _ASK_S[1])

    def compare(self, db: Database, site_id: str, totals: Totals, vehicles_from_s: float) -> None:
        """Vehicles before `vehicles_from_s`, which starts a day, are not wanted."""
        missing = surplus = 0
        requests: dict[Request, None] = {}
        for record, start_s, here, at_hub in _periods(db, site_id, totals):
            end_s = start_s + totals.step_s
            if record == "vehicles" and start_s < vehicles_from_s:
                if vehicles_from_s < end_s and here != at_hub:
                    rest = Request(want="totals", start=utc(vehicles_from_s), end=utc(end_s))
                    requests[rest] = None
                continue
            surplus += max(here - at_hub, 0)
            if here < at_hub:
                missing += at_hub - here
                want = "totals" if here and totals.step_s > HOUR_S else record
                requests[Request(want=want, start=utc(start_s), end=utc(end_s))] = None
        for request in requests:
            self._ask(site_id, request)
        check = self._checks.setdefault(site_id, _Check())
        if missing != check.missing.get(totals.whole):
            # A loss that stays the same may never be made good, and is asked for ever less often.
            if missing or totals.whole:
                check.wait_s = _ASK_S[0]
            if totals.whole:
                state = f"asking for {missing} revisions again" if missing else "complete"
                log.info("%r: %s", site_id, state)
        check.missing[totals.whole], check.unanswered = missing, 0
        if not check.has_asked:  # these totals may be older than the loss that the check is for
            return
        if totals.whole:
            is_complete = not missing and not surplus  # what came later may hide a loss
            if is_complete:  # twice, since old totals can also arrive just after a request
                check.wait_s = _ASK_S[1] if check.was_complete else _CONFIRM_S
            check.was_complete = is_complete
        check.postpone()


def _periods(db: Database, site_id: str, totals: Totals) -> Iterator[tuple[Record, int, int, int]]:
    """The record, the period's start, and its sums here and at the hub."""
    for record, sums in totals.by_record().items():
        if at_hub := {int(start.timestamp()): total for start, total in sums.items()}:
            period = min(at_hub), max(at_hub) + totals.step_s
            here = revision_sums(db, site_id, record, *period, totals.step_s)
            yield from ((record, s, here.get(s, 0), total) for s, total in at_hub.items())
