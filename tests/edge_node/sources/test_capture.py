from threading import Event

import numpy as np

from edge_node.hearing.events import Block
from edge_node.sources import capture
from edge_node.sources.capture import Capture
from edge_node.sources.source import Source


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


def test_a_source_that_crashes_is_reported_and_opened_again():
    with Capture([Faulty(lambda stop: 1 / 0)]) as running:
        events = filter(None, running.events(Event()))
        assert "ZeroDivisionError" in str(next(events).fault)
        assert isinstance(next(events), Block)
