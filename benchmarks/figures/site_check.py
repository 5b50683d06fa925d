"""Checking a whole site

`passby check SITE.toml` as a whole process, once each. A running site has Mosquitto, a hub, and the
made-up votes of 20 minutes at 600 vehicles an hour in its store. Its nodes are offline. A recorded
site has ten minutes of simulated sound, and its baseline is `passby replay` of the same site.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from central_hub.store.database import open_store
from central_hub.store.votes import add_votes
from testkit.brokers import Mosquitto
from testkit.harness import PASSBY, Figure, cost_of
from testkit.hubs import hub_process, write_site
from testkit.made_votes import make_traffic, make_votes
from testkit.pages import ANY_PORT, page_url

_TRAFFIC_S = 1200


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, Mosquitto() as broker:
        for nodes, swapped in (2, False), (8, False), (8, True), (64, False), (64, True):
            yield _running(Path(name), broker, nodes, swapped)
        cost_of(*PASSBY, "simulate", Path(name, "road"))
        ours, replay = (
            cost_of(*PASSBY, command, Path(name, "road", "site.toml"))
            for command in ("check", "replay")
        )
        yield Figure("8 nodes, recorded", "simulated", str(ours), baseline=str(replay))


def _running(folder: Path, broker: Mosquitto, nodes: int, swapped: bool) -> Figure:
    site, site_file = write_site(folder, broker.toml, nodes, f"site-{nodes}-{swapped:d}", ANY_PORT)
    votes = make_votes(site, make_traffic(_TRAFFIC_S, 600, 0), 0, time.time() - 2 * _TRAFFIC_S)
    other = {"n2": "n6", "n6": "n2"} if swapped else {}
    with closing(open_store(site)) as db:
        add_votes(db, [v.model_copy(update={"node": other.get(v.node, v.node)}) for v in votes])
    with hub_process(site_file, stderr=subprocess.DEVNULL):
        page_url(site)  # waits for the hub to start
        cost = cost_of(*PASSBY, "check", site_file, status=1)  # for the nodes that are offline
    assert ("are swapped" if swapped else "show no installation mistake") in cost.output
    what = f"{nodes} nodes, running" + ", two of them swapped" * swapped
    return Figure(what, "simulated", str(cost))
