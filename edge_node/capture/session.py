"""Capture for an interactive command, which should fail at once if a sensor does not start."""

import logging
import math
from collections.abc import Iterator, Sequence
from threading import Event

from edge_node.capture.capture import Capture
from edge_node.capture.source import Lost, Source
from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.site.sensors import Channel
from roadside.system.clock import boot_s

log = logging.getLogger(__name__)


def interactive_events(
    sources: Sequence[Source], stop: Event, duration_s: float | None = None
) -> Iterator[Block | Lost]:
    """Until `stop`, the duration, or the files' end. A sensor that never starts is an error."""
    if not sources:
        raise UserError("the node", "has no sensor", "Give it a microphone or a geophone")
    started: set[Channel] = set()
    faults: dict[Channel, UserError | None] = {}
    finished: set[Channel] = set()  # these have reached the end of the duration
    end_s = math.inf
    with Capture(sources) as capture:
        for event in capture.events(stop):
            if isinstance(event, Block):
                if not started and duration_s:
                    end_s = event.start_s + duration_s
                started.add(event.channel)
                if faults.pop(event.channel, None):
                    log.info("%s: is back", event.channel)
                if event.start_s < end_s:
                    yield event
                if event.end_s >= end_s:
                    finished.add(event.channel)
            elif event:
                if event.fault and event.channel not in started:
                    raise event.fault
                if event.fault and event.channel not in faults:
                    log.warning("%s: %s", event.channel, event.fault)
                faults[event.channel] = event.fault
                yield event
            one_may_come_back = any(faults.values()) and boot_s() < end_s
            if finished | faults.keys() == capture.sources.keys() and not one_may_come_back:
                return
