"""The demo's daemons, each in a thread of its own."""

import math
import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event
from typing import Self

from central_hub.daemon import run_hub
from central_hub.web.address import url_file
from edge_node.clock import boot_s
from edge_node.daemon import run_node
from edge_node.model import Model
from edge_node.sources.playback import Playback
from passby.demo.broker import embedded_broker
from passby.demo.road import endless_blocks, episode
from passby.demo.scratch import scratch_folder
from passby.demo.settling import Settling
from roadside.link import Link
from roadside.messages.vehicle import Vehicle
from roadside.site import Site

_POLL_S = 0.1
_PAGE_WAIT_S = 10.0


class DemoSite:
    """Runs from entering until leaving. All its state is in a folder that then goes away."""

    def __init__(self) -> None:
        self._stop = Event()
        self._daemons: list[Future[None]] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            enter = stack.enter_context
            self.folder = enter(scratch_folder())
            self.site = _site(self.folder, enter(embedded_broker()))
            link = enter(Link(self.site.broker, self.site.id, "demo"))
            self._inbox = enter(link.inbox(Vehicle))
            self._threads = enter(ThreadPoolExecutor(1 + len(self.site.nodes)))
            stack.callback(self._stop.set)
            self._daemons.append(self._threads.submit(run_hub, self.site, self._stop))
            self.start_epoch_s, self._start_s = time.time(), boot_s()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def page_url(self) -> str | None:
        """None if the hub fails to serve its page, in which case it logs why."""
        while boot_s() - self._start_s < _PAGE_WAIT_S:
            with suppress(FileNotFoundError):
                return url_file(self.site).read_text().strip()
            time.sleep(_POLL_S)
        return None

    def start_nodes(self, model: Model) -> None:
        """They catch up on the traffic since the hub started."""
        for node in self.site.nodes:
            sources = [Playback(list(node.sensors), endless_blocks(node.id), self._start_s)]
            daemon = self._threads.submit(run_node, self.site, node.id, self._stop, sources, model)
            self._daemons.append(daemon)

    def vehicles(self, duration_s: float) -> Iterator[Vehicle]:
        """What the hub publishes, as a subscriber gets it."""
        settling = Settling()
        while boot_s() - self._start_s < duration_s:
            with suppress(queue.Empty):
                settling.take(self._inbox.get(timeout=_POLL_S), boot_s())
            yield from settling.settled(boot_s())
            for daemon in filter(Future.done, self._daemons):
                daemon.result()  # raises what stopped it
        yield from settling.settled(math.inf)


def _site(folder: Path, port: int) -> Site:
    settings = {"id": "demo", "broker": {"host": "127.0.0.1", "port": port}}
    return Site.model_validate(episode(0).site_tables() | settings, context=folder)
