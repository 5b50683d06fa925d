"""Vehicles and listening put straight into a store."""

import itertools
from datetime import datetime

from central_hub.fusion.corrections import Entry
from central_hub.store.listening import add_listening
from central_hub.store.vehicles import put_entry
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle

_numbers = itertools.count()


def epoch(text):
    return datetime.fromisoformat(text).timestamp()


def store_vehicle(db, time_s, **fields):
    usual = {"id": str(next(_numbers)), "label": "car", "speed_kmh": 50, "direction": "forward"}
    vehicle = Vehicle(time=utc(time_s), confidence=1, nodes=("n1",), **usual | fields)
    put_entry(db, Entry(vehicle, (), time_s))


def store_listening(db, node, start_s, end_s):
    for from_s in range(int(start_s), int(end_s), 900):
        name, duration_s = str(next(_numbers)), min(900, end_s - from_s)
        span = Listening(id=name, node=node, span=name, time=utc(from_s), duration_s=duration_s)
        add_listening(db, [span])
