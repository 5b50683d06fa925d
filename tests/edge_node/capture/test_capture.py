from threading import Event

import numpy as np

from edge_node.capture import capture
from edge_node.capture.capture import Capture
from edge_node.capture.playback import Playback
from edge_node.capture.session import interactive_events
from edge_node.capture.source import Source
from edge_node.detection.events import Block
from roadside.system.clock import boot_s


class Faulty(Source):
    channels = ("geophone",)

    def __init__(self, fault):
        self._faults = [fault]

    def blocks(self, stop):
        if self._faults:
            self._faults.pop()(stop)
        yield Block("geophone", np.ones(9, "f"), 100, 0)


def test_a_source_that_hangs_is_declared_lost(monkeypatch):
    monkeypatch.setattr(capture, "HUNG_S", 0.1)
    with Capture([Faulty(Event.wait)]) as running:
        assert "does not answer" in str(next(filter(None, running.events(Event()))).fault)


def test_a_source_that_crashes_is_reported_and_opened_again(monkeypatch):
    monkeypatch.setattr(capture, "RETRY_S", (0.01, 1))
    with Capture([Faulty(lambda stop: 1 / 0)]) as running:
        events = filter(None, running.events(Event()))
        assert "ZeroDivisionError" in str(next(events).fault)
        assert isinstance(next(events), Block)


def test_a_duration_is_read_whole_by_a_reader_that_has_fallen_behind():
    both = ("microphone", "geophone")
    blocks = [Block(channel, np.ones(100, "f"), 100, at) for at in range(9) for channel in both]
    events = interactive_events(
        [Playback(both, blocks, round(boot_s()) - 60)], Event(), duration_s=3
    )
    assert [block.channel for block in events] == [*both] * 3
