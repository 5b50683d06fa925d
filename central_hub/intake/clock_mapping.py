"""Which date each node's boot clock stands for. No I/O.

A vote carries its moment on the node's boot clock, which never steps. Once the hub knows when
that clock read zero, it can correct a vote that was dated by a wrong system clock:

    the node's clock        the hub's           votes are dated by    final
    agrees with the hub's   any                 the node              if both are synchronised
    differs, synchronised   not synchronised    the node              no
    differs, otherwise      any                 the hub               no

A date that rests on a hub whose clock was never set is only a guess, and is marked as one.

A boot may end before its clock is set, and before the hub hears of it. Its dates are believed only
if the node is now seen to keep the right time with no time service.
"""

from dataclasses import dataclass
from typing import TypeVar

from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.messages.node_status import STATUS_EVERY_S, NodeStatus
from roadside.messages.vote import Vote

DRIFT = 100e-6  # between two crystals of 50 ppm
LEAST_STEP_S = 0.1  # time services slew smaller errors away
# A status may be delayed, so one alone proves only a gross error.
_GROSS_ERROR_S = 6 * STATUS_EVERY_S
_WATCHED_S = 1.5 * STATUS_EVERY_S
_ERROR_S = 1.0

Dated = TypeVar("Dated", Vote, Listening)


@dataclass(frozen=True)
class Anchor:
    """At `monotonic_s` on this boot clock, it was known to have read zero at `epoch_s`."""

    node: str
    boot: str
    epoch_s: float
    monotonic_s: float
    certain: bool = False
    is_guess: bool = False

    def corrects(self, time_s: float, monotonic_s: float) -> bool:
        """An error that drift since then could explain was no error at the time."""
        drift_s = DRIFT * max(self.monotonic_s - monotonic_s, 0)
        return abs(self.epoch_s + monotonic_s - time_s) > LEAST_STEP_S + drift_s


@dataclass(frozen=True)
class HubClock:
    monotonic_s: float
    time_s: float
    synchronised: bool
    is_set: bool = True


@dataclass(frozen=True)
class _Comparison:
    boot: str
    lag_s: float  # the hub's boot clock less the node's, by the quickest status so far
    since_s: float
    until_s: float


class ClockMapper:
    def __init__(self) -> None:
        self.errors_s: dict[str, float] = {}  # how far a node's clock is ahead; 0 if it agrees
        self._comparisons: dict[str, _Comparison] = {}
        self._live: dict[str, Anchor] = {}
        self._past: dict[str, Anchor] = {}  # the boot that a node's backlog has reached
        self._unset: dict[tuple[str, str], float] = {}  # by node and boot: the first with no anchor
        self._keeps_time: dict[str, bool] = {}

    def learn_from_status(self, status: NodeStatus, hub: HubClock) -> Anchor | None:
        """`hub` is read on arrival of the status, which must not be a retained message."""
        if status.boot is None or status.monotonic_s is None or status.time is None:
            return None
        comparison = self._compare(status.node, status.boot, status.monotonic_s, hub.monotonic_s)
        watched = comparison.until_s - comparison.since_s >= _WATCHED_S
        by_node_s = status.time.timestamp() - status.monotonic_s
        by_hub_s = hub.time_s - hub.monotonic_s + comparison.lag_s
        differs = abs(by_node_s - by_hub_s) > (_ERROR_S if watched else _GROSS_ERROR_S)
        self.errors_s[status.node] = by_node_s - by_hub_s if differs else 0.0
        synchronised = bool(status.clock and status.clock.synchronised)
        has_stepped = bool(status.clock and status.clock.steps)
        self._keeps_time[status.node] = not (differs or synchronised or has_stepped)
        if (former := self._live.get(status.node)) and former.boot != status.boot:
            self._past[status.node] = former
        overruled = differs and (hub.synchronised or not synchronised)
        # A node that keeps its own date may have had it from this hub.
        was_guess = bool(former and former.boot == status.boot and former.is_guess)
        anchor = self._live[status.node] = Anchor(
            status.node,
            status.boot,
            by_hub_s if overruled else by_node_s,
            status.monotonic_s,
            certain=watched and not differs and synchronised and hub.synchronised,
            is_guess=was_guess if differs and not overruled else not hub.is_set,
        )
        return anchor

    def learn_from_listening(self, report: Listening) -> Anchor | None:
        """For a boot that ended before the hub could hear of it live."""
        if report.boot is None or report.monotonic_s is None or not report.clock_set:
            return None
        known = self._anchor(report)
        is_live = known is self._live.get(report.node)
        if known and (is_live or known.monotonic_s >= report.monotonic_s):
            return None
        self._unset.pop((report.node, report.boot), None)
        epoch_s = report.time.timestamp() - report.monotonic_s
        self._past[report.node] = Anchor(report.node, report.boot, epoch_s, report.monotonic_s)
        return self._past[report.node]

    def take_undatable(self) -> list[tuple[str, str, float]]:
        """Each node and boot that ended with no date, and from when on its boot clock."""
        boots = [key for key in self._unset if key[0] in self._live]
        judged = [(*key, self._unset.pop(key)) for key in boots]
        return [
            (node, boot, from_s)
            for node, boot, from_s in judged
            if boot != self._live[node].boot and not self._keeps_time[node]
        ]

    def date(self, message: Dated) -> Dated:
        """With the best date known, and with `clock_set` only if that will never change."""
        anchor, monotonic_s = self._anchor(message), message.monotonic_s
        if message.boot is None or monotonic_s is None:
            return message
        if not (anchor or message.clock_set):
            key = message.node, message.boot
            self._unset[key] = min(self._unset.get(key, monotonic_s), monotonic_s)
        if anchor and anchor.corrects(message.time.timestamp(), monotonic_s):
            time = utc(anchor.epoch_s + monotonic_s)
            return message.model_copy(update={"time": time, "clock_set": False})
        return message.model_copy(update={"clock_set": bool(anchor and anchor.certain)})

    def _anchor(self, message: Vote | Listening) -> Anchor | None:
        anchors = self._live.get(message.node), self._past.get(message.node)
        return next((anchor for anchor in anchors if anchor and anchor.boot == message.boot), None)

    def _compare(self, node: str, boot: str, node_s: float, hub_s: float) -> _Comparison:
        lag_s, since_s = hub_s - node_s, hub_s
        if (last := self._comparisons.get(node)) and last.boot == boot:
            lag_s = min(lag_s, last.lag_s + DRIFT * (hub_s - last.until_s))
            since_s = last.since_s
        comparison = self._comparisons[node] = _Comparison(boot, lag_s, since_s, hub_s)
        return comparison
