"""The demo of a control centre: a broker, the collector and the fleet page, with simulated hubs."""

import itertools
import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Self

from central_hub.centre import catch_up
from central_hub.centre.collector import collect
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.records import keep, row_of
from central_hub.centre.store.sites import add_sites, keep_status, keep_summary
from central_hub.centre.usual import summarise_day
from central_hub.centre.web.server import CentreServer
from passby.demo.broker import embedded_broker
from passby.demo.simulated_hub import SimulatedHub
from roadside.messages.hub_status import HubStatus
from roadside.messages.message import Message
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import EVERY_SITE, Link
from roadside.site.broker import CENTRE_LOGIN, Broker
from roadside.site.hub import WebSettings

_STEP_S = 0.5
_CONNECT_S = 5.0
_BIN_STEPS = 10  # more often than a real hub, so that the page moves


class DemoFleet:
    """Runs from entering until leaving. All its state is in a folder that is then deleted."""

    def __init__(self, sites: int, stop: Event) -> None:
        self._start_s, self._stop = time.time(), stop
        self._hubs = [SimulatedHub(number, self._start_s) for number in range(sites)]

    def __enter__(self) -> Self:
        catch_up.log.setLevel(logging.ERROR)  # a simulated hub answers no request
        with ExitStack() as stack:
            enter = stack.enter_context
            self.store = str(Path(enter(TemporaryDirectory(prefix="passby-demo-")), "centre.db"))
            self.broker = Broker(port=enter(embedded_broker()))
            self._link = enter(Link(self.broker, EVERY_SITE, "demo"))
            self._store_history()
            server, threads = CentreServer(self.store, WebSettings()), enter(ThreadPoolExecutor(2))
            stack.callback(self._stop.set)
            centre = Link(self.broker, EVERY_SITE, CENTRE_LOGIN)
            self._daemons = [
                threads.submit(collect, self.store, centre, self._stop),
                threads.submit(server.run, self._stop),
            ]
            for link in self._link, centre:
                link.connected.wait(_CONNECT_S)
            self.url, self._running = server.url, stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def vehicles(self, duration_s: float) -> Iterator[tuple[str, Vehicle]]:
        """Publish each hub's messages as time passes, and give each vehicle with its site."""
        sent_s = binned_s = self._start_s
        end_s = time.monotonic() + duration_s
        for step in itertools.count():
            if self._stop.wait(_STEP_S) or time.monotonic() >= end_s:
                return
            now_s = max(time.time(), sent_s)
            for hub in (hub for hub in self._hubs if now_s < hub.last_s):
                for vehicle in hub.vehicles(sent_s, now_s):
                    self._publish(hub, vehicle)
                    yield hub.site_id, vehicle
                if step % _BIN_STEPS == 0:
                    self._publish(hub, hub.status(now_s), *hub.bins(binned_s, now_s, step + 2))
            sent_s, binned_s = now_s, binned_s if step % _BIN_STEPS else now_s
            for daemon in filter(Future.done, self._daemons):
                daemon.result()  # raises what stopped it

    def _publish(self, hub: SimulatedHub, *messages: Message) -> None:
        for message in messages:
            self._link.send(message.topic(hub.site_id), message.model_dump_json(), message.RETAINED)

    def _store_history(self) -> None:
        """Straight into the database, since the demo's broker would take minutes over it."""
        with open_centre(self.store, create=True) as db:
            add_sites(db, [hub.site_id for hub in self._hubs])
            for hub in itertools.takewhile(lambda _: not self._stop.is_set(), self._hubs):
                period, site_id = (hub.first_s, self._start_s), hub.site_id
                keep(db, [row_of(site_id, vehicle) for vehicle in hub.vehicles(*period)])
                keep(db, [row_of(site_id, bin_) for bin_ in hub.bins(*period, revision=1)])
                keep(db, [row_of(site_id, alert) for alert in hub.alerts()])
                keep_status(db, site_id, hub.status(hub.event_s), hub.event_s)
                is_online = self._start_s < hub.last_s
                latest = hub.status(self._start_s) if is_online else HubStatus(online=False)
                keep_status(db, site_id, latest, min(self._start_s, hub.last_s))
                keep_summary(db, site_id, summarise_day(db, site_id, self._start_s))
