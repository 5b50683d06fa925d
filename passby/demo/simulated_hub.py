"""What a hub would send, made up with no sound: for a fleet, which real nodes would make heavy."""

import math
from collections.abc import Iterator
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from central_hub.counts.bin_intervals import intervals_in_bin
from central_hub.counts.bin_table import BinTable, streams_of
from central_hub.counts.coverage import merge_intervals
from central_hub.counts.local_time import DAY_S, HOUR_S, QUARTER_S, bin_edges
from central_hub.counts.traffic import HEADINGS, VEHICLE, ObservedTraffic, Vehicles
from roadside.messages.alert import Alert
from roadside.messages.bin import Bin
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle

HISTORY_S = 8 * DAY_S  # so that today has a usual flow
_ZONE = ZoneInfo("Europe/Helsinki")
_TOWN = 61.5, 23.8
_NODES = tuple(f"n{number}" for number in range(1, 9))
_CLASSES = {"car": 0.88, "truck": 0.06, "bus": 0.03, "motorcycle": 0.03}
# Vehicles an hour by the hour in UTC: two peaks, and a night that is never empty to watch.
_FLOW = (0, 3, 6, 8, 12, 14, 17, 21, 24), (35, 40, 170, 100, 110, 190, 100, 50, 35)
# Each site in turn has one of these, which began so long before the demo.
_EVENTS = {"wrong_way": 120, "queue": 1500, "deaf": 3 * HOUR_S, "offline": 2 * HOUR_S, "": 0}


class SimulatedHub:
    def __init__(self, number: int, start_s: float) -> None:
        self.site_id = f"site-{number + 1}"
        self._number, self.first_s = number, start_s // DAY_S * DAY_S - HISTORY_S
        self._event, ago_s = list(_EVENTS.items())[number % len(_EVENTS)]
        self.event_s = start_s - ago_s
        self.last_s = self.event_s if self._event == "offline" else math.inf

    def status(self, now_s: float) -> HubStatus:
        nodes = dict.fromkeys(_NODES, NodeHealth(online=True, listening=True))
        if self._event == "deaf":
            fault = Fault(reason="deaf", detail="misses the vehicles that its neighbours hear")
            nodes["n3"] = NodeHealth(online=True, listening=True, faults=(fault,))
        north, east = np.random.default_rng(self._number).normal(0, 0.03, 2).tolist()
        return HubStatus(
            online=True,
            time=utc(now_s),
            clock_synchronised=True,
            nodes=nodes,
            coverage=1.0,
            time_zone=_ZONE.key,
            latitude=_TOWN[0] + north,
            longitude=_TOWN[1] + 3 * east,
        )

    def alerts(self) -> Iterator[Alert]:
        if self._event == "wrong_way":
            yield Alert(
                id="wrong-way",
                kind="wrong_way",
                time=utc(self.event_s),
                label="car",
                speed_kmh=42,
                between=(_NODES[-1], _NODES[0]),
                detail="went against the traffic",
            )

    def vehicles(self, start_s: float, end_s: float) -> Iterator[Vehicle]:
        traffic = self._traffic(start_s, end_s)
        for time_s, speed_kmh, label, heading, _ in traffic.vehicles.tolist():
            yield Vehicle(
                id=f"{time_s:.3f}",
                time=utc(time_s),
                label=traffic.labels[label],
                confidence=0.9,
                speed_kmh=speed_kmh,
                direction=HEADINGS[heading],
                nodes=_NODES,
            )

    def bins(self, start_s: float, end_s: float, revision: int) -> Iterator[Bin]:
        """Those that hold the period, as they are at its end."""
        edges_s = bin_edges(start_s, min(end_s, self.last_s), QUARTER_S, _ZONE)
        traffic = self._traffic(int(edges_s[0]), end_s)
        for at, fields in enumerate(BinTable(traffic, streams_of(traffic), edges_s).rows()):
            edges = edges_s[at : at + 2].tolist()
            intervals = intervals_in_bin(traffic, *edges)
            yield Bin(**fields, intervals=intervals, revision=revision, final=edges[1] <= end_s)

    def _traffic(self, start_s: float, end_s: float) -> ObservedTraffic:
        end_s = min(end_s, self.last_s)
        days = range(int(start_s // DAY_S), int(max(start_s, end_s) // DAY_S) + 1)
        vehicles = np.concatenate([_day_of_vehicles(self._number, day) for day in days])
        jams = merge_intervals([(self.event_s, end_s)] if self._event == "queue" else [])
        observed = merge_intervals([(start_s, end_s)])
        return ObservedTraffic(list(_CLASSES), vehicles, observed, jams=jams).within(start_s, end_s)


@lru_cache(maxsize=100)
def _day_of_vehicles(site_number: int, day: int) -> Vehicles:
    random = np.random.default_rng([site_number, day])
    minutes = np.arange(DAY_S // 60)
    flow = np.interp(minutes / 60, *_FLOW) * (0.6 + 0.2 * (site_number % 4)) * random.normal(1, 0.1)
    starts_s = np.repeat(day * DAY_S + 60 * minutes, random.poisson(flow / 60))
    times_s = np.unique(starts_s + random.integers(60_000, size=len(starts_s)) / 1000)
    vehicles = np.zeros(len(times_s), VEHICLE)
    vehicles["time_s"] = times_s
    vehicles["speed_kmh"] = random.normal(42 + 9 * (site_number % 3), 6, len(times_s)).round(1)
    vehicles["label"] = random.choice(len(_CLASSES), len(times_s), p=list(_CLASSES.values()))
    vehicles["heading"] = random.integers(2, size=len(times_s))
    return vehicles
