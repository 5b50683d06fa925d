"""The uplink

Two Mosquittos with default settings; the centre's has TLS and logins. For the outage, a hub with
three nodes fuses 72 hours of votes while the centre's broker is down. The hub is killed twice:
while it fuses, and while it sends. `passby collect` starts only after the second kill, so the
broker has acknowledged messages that nobody received.

For the volume, eight-node hubs run with all their workers for an hour of a fast clock, through a
relay that counts TLS bytes both ways. By calculation, 104 bytes of TCP/IP headers are added for
each chunk, and 200 for a ping each minute.
"""

import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from central_hub.centre.store.address import open_centre
from central_hub.store.database import open_store
from central_hub.store.listening import add_listening
from central_hub.store.votes import add_votes
from edge_node.delivery.listening import ListeningIntervals
from testkit.brokers import Mosquitto, wait_until
from testkit.certificates import secure_mosquitto
from testkit.harness import PASSBY, Figure
from testkit.hubs import Process, collecting, count, hub_process, hub_thread, is_copied, write_site
from testkit.made_votes import make_traffic, make_votes

FLOW = 20_000 / 24
MONTH_S = 30 * 86_400
QUICKENING = 40
HEADER_BYTES = 104  # a segment and its acknowledgement
PING_BYTES_PER_S = 200 / 60


def measure() -> Iterator[Figure]:
    for measurement in _outage, _volume:
        with (
            tempfile.TemporaryDirectory() as folder,
            Mosquitto() as local,
            secure_mosquitto(Path(folder), ["made", "bins", "centre", "test"]) as far,
        ):
            yield from measurement(Path(folder), local, far)


def _outage(folder: Path, local: Mosquitto, far: Mosquitto) -> Iterator[Figure]:
    site, site_file = write_site(folder, local.toml, nodes=3, more=f"[uplink]\n{far.toml}")
    far.kill()
    with ExitStack() as stack:
        store = stack.enter_context(closing(open_store(site)))
        copy = stack.enter_context(open_centre(folder / "centre.db", create=True))
        traffic = make_traffic(72 * 3600, FLOW, seed=1)
        add_votes(store, make_votes(site, traffic, start_s=time.time() - 73 * 3600))
        hub = stack.enter_context(hub_process(site_file, stderr=subprocess.DEVNULL))
        wait_until(lambda: count(store, "vehicles") > 10_000, 600)
        hub.kill()
        hub.start()
        wait_until(
            lambda: not count(store, "spans WHERE stale") + count(store, "stale_minutes"), 900
        )
        waiting = count(store, "uplink_outbox")
        far.start()
        wait_until(lambda: count(store, "uplink_outbox") < waiting - 10_000, 600)
        hub.kill()
        hub.start()
        started_s = time.monotonic()
        command = *PASSBY, "collect", folder / "centre.db", "--site", site_file
        stack.enter_context(Process(*command, stderr=subprocess.DEVNULL))
        wait_until(lambda: time.sleep(2) or is_copied(store, copy, site.id), 600)
        yield Figure(
            "Vehicles and bins at the centre after a 72-hour outage",
            "simulated",
            f"the hub's {count(copy, 'vehicles'):,} and {count(copy, 'bins'):,}, byte for byte,"
            f" in {time.monotonic() - started_s:.0f} s",
            "exactly the hub's",
        )


class _Relay:
    """Passes one connection on to a port, and counts what it costs."""

    def __init__(self, port: int) -> None:
        self.costs: list[int] = []
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port: int) -> None:
        with (
            self._server,
            self._server.accept()[0] as near,
            socket.create_connection(("127.0.0.1", port)) as far,
        ):
            threading.Thread(target=self._pump, args=(far, near), daemon=True).start()
            self._pump(near, far)

    def _pump(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while chunk := source.recv(1400):
                self.costs.append(len(chunk) + HEADER_BYTES)
                target.sendall(chunk)


@contextmanager
def _fast_clocks() -> Iterator[None]:
    real, epoch_s, start_s = time.monotonic, time.time(), time.monotonic()
    with (
        patch("time.time", lambda: epoch_s + QUICKENING * (real() - start_s)),
        patch("time.monotonic", lambda: start_s + QUICKENING * (real() - start_s)),
    ):
        yield


def _volume(folder: Path, local: Mosquitto, far: Mosquitto) -> Iterator[Figure]:
    choices = {"made": "", "bins": "bins_only = true"}
    relays = {site_id: _Relay(far.port) for site_id in choices}
    with ExitStack() as stack:
        stack.enter_context(_fast_clocks())
        stack.enter_context(collecting(folder / "centre.db", far.broker))
        stores = []
        for site_id, choice in choices.items():
            uplink = far.toml.replace(f"= {far.port}", f"= {relays[site_id].port}") + choice
            site, _ = write_site(folder, local.toml, site_id=site_id, more=f"[uplink]\n{uplink}")
            stores.append(stack.enter_context(hub_thread(site)))
        start_s = heard_s = time.time()
        traffic = make_traffic(3600, FLOW, seed=1)
        votes = make_votes(site, traffic, start_s=start_s)
        spans = [ListeningIntervals(node.id) for node in site.nodes]
        while heard_s < start_s + 3600:
            time.sleep(0.03)
            from_s, heard_s = heard_s, time.time() - 2  # a vote is cast 2 s after its pass
            heard = [span for node in spans for span in node.add(from_s, heard_s, None, None, True)]
            for store in stores:
                add_votes(store, [v for v in votes if from_s <= v.time.timestamp() < heard_s])
                add_listening(store, heard)
        for site_id, name in ("made", "everything"), ("bins", "bins only"):
            monthly = MONTH_S * (sum(relays[site_id].costs) / 3600 + PING_BYTES_PER_S)
            what = f"Uplink a month at {24 * len(traffic):,} vehicles a day, {name}"
            yield Figure(what, "simulated", f"{monthly / 1e6:.0f} MB")
