"""The demo's daemons, each in a thread of its own."""

import json
import math
import queue
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Self

from central_hub.daemon import run_hub
from central_hub.web.address import url_file
from central_hub.web.routes.tally import SIMULATED_TRAFFIC
from edge_node.capture.playback import Playback
from edge_node.classification.model import Model
from edge_node.daemon import run_node
from passby.demo.broker import embedded_broker
from passby.demo.road import EPISODE_S, endless_blocks, episode
from passby.simulator.fleet import FLEET
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import Link
from roadside.site import Site
from roadside.storage.files import write_atomically
from roadside.system.clock import boot_s

CORRECTION_WAIT_S = 1.0  # a correction for a late vote comes within this
_POLL_S = 0.1
_PAGE_WAIT_S = 10.0


class CorrectionBuffer:
    """Delays each vehicle until the hub has corrected it, so that it is shown once."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, Vehicle]] = {}
        self._done: set[str] = set()

    def add(self, vehicle: Vehicle, now_s: float) -> None:
        for replaced in vehicle.supersedes:
            self._waiting.pop(replaced, None)
        if vehicle.withdrawn:
            self._waiting.pop(vehicle.id, None)
        elif self._done.isdisjoint((vehicle.id, *vehicle.supersedes)):
            self._waiting[vehicle.id] = now_s + CORRECTION_WAIT_S, vehicle

    def pop_final(self, now_s: float) -> list[Vehicle]:
        due = [vehicle for due_s, vehicle in self._waiting.values() if due_s <= now_s]
        for vehicle in due:
            del self._waiting[vehicle.id]
            self._done.add(vehicle.id)
        return due


class DemoSite:
    """Runs from entering until leaving. All its state is in a folder that is then deleted."""

    def __init__(self, head_start_s: float = 0.0, stop: Event | None = None) -> None:
        """The traffic began `head_start_s` ago."""
        self._head_start_s = head_start_s
        self._listed_episode = -1
        self._stop = stop or Event()
        self._daemons: list[Future[None]] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            enter = stack.enter_context
            self.folder = Path(enter(TemporaryDirectory(prefix="passby-demo-")))
            self.site = _site(self.folder, enter(embedded_broker()))
            link = enter(Link(self.site.broker, self.site.id, "demo"))
            self._inbox = enter(link.inbox(Vehicle))
            self._threads = enter(ThreadPoolExecutor(1 + len(self.site.nodes)))
            stack.callback(self._stop.set)
            self._daemons.append(self._threads.submit(run_hub, self.site, self._stop))
            self.start_epoch_s = time.time() - self._head_start_s
            self._start_s = boot_s() - self._head_start_s
            self._list_traffic()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()
        for daemon in self._daemons:
            daemon.result()  # one that fails sets `stop`

    def page_url(self) -> str | None:
        """None if the hub fails to serve its page, in which case it logs why."""
        deadline_s = boot_s() + _PAGE_WAIT_S
        while boot_s() < deadline_s and not self._stop.is_set():
            with suppress(FileNotFoundError):
                return url_file(self.site).read_text().strip()
            time.sleep(_POLL_S)
        return None

    def start_nodes(self, model: Model) -> None:
        """They catch up on the traffic since the hub started."""
        for node in self.site.nodes:
            blocks = endless_blocks(node.id, self._head_start_s)
            sources = [Playback(list(node.sensors), blocks, self._start_s)]
            daemon = self._threads.submit(run_node, self.site, node.id, self._stop, sources, model)
            self._daemons.append(daemon)

    def vehicles(self, duration_s: float) -> Iterator[Vehicle]:
        """What the hub publishes, as a subscriber gets it."""
        buffer = CorrectionBuffer()
        while boot_s() - self._start_s < duration_s and not self._stop.is_set():
            with suppress(queue.Empty):
                buffer.add(self._inbox.get(timeout=_POLL_S), boot_s())
            yield from buffer.pop_final(boot_s())
            self._list_traffic()
            for daemon in filter(Future.done, self._daemons):
                daemon.result()  # raises what stopped it
        yield from buffer.pop_final(math.inf)

    def _list_traffic(self) -> None:
        """For the tally page to draw: this episode's vehicles."""
        number = int((boot_s() - self._start_s) // EPISODE_S)
        if number != self._listed_episode:
            self._listed_episode, start_s = number, self.start_epoch_s + number * EPISODE_S
            traffic = [(start_s + trip.offset_s, trip.label) for trip in episode(number).truth]
            write_atomically(self.site.state_dir / SIMULATED_TRAFFIC, json.dumps(traffic).encode())


def train_demo_model(path: Path, stop: Event) -> Model | None:
    """None if stopped. It takes a process of its own, which can be ended at any moment."""
    program = sys.executable, "-P", "-m", "passby.demo.training", path
    with subprocess.Popen(program, process_group=0) as process:  # Ctrl-C does not reach that group
        while not stop.wait(_POLL_S) and process.poll() is None:
            pass
        if stop.is_set():
            process.kill()
            return None
    if process.returncode:
        raise ChildProcessError(f"training the demo's model ended with status {process.returncode}")
    return Model(path)


def _site(folder: Path, port: int) -> Site:
    settings: dict[str, object] = {"id": "demo", "broker": {"host": "127.0.0.1", "port": port}}
    settings["teaching"] = {"classes": list(FLEET)}
    return Site.model_validate(episode(0).site_tables() | settings, context=folder)
