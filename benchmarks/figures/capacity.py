"""How many sites a broker and a hub machine carry

A site has eight nodes and 20,000 vehicles a day. `passby hub` runs with all its workers for a
minute of such traffic, in real time. Then a Mosquitto with TLS, logins and otherwise default
settings receives 1,000 uplinks, each with a retained status and 50 vehicles, while `passby collect`
subscribes. CPU time and memory are read from /proc. The number of hubs is calculated from them, for
half of the machine. The vehicles come in bursts, which cost a broker less than a steady flow.
"""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from central_hub.centre.store.address import open_centre
from central_hub.fusion import fuse
from roadside.messages.hub_status import HubStatus, NodeHealth
from roadside.mqtt.credentials import tls_context
from testkit.brokers import Mosquitto, wait_until
from testkit.certificates import PASSWORD, secure_mosquitto
from testkit.harness import PASSBY, Figure, cost_of
from testkit.hubs import Process, count, delivering, hub_process, write_site
from testkit.made_votes import make_traffic, make_votes, site_at

VEHICLES_PER_S = 20_000 / 86_400
SITES = 1000
VEHICLES_EACH = 50
MEASURED_S = 60


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        yield from _one_site(Path(folder), broker)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with (
        tempfile.TemporaryDirectory() as folder,
        secure_mosquitto(Path(folder), ["made", "centre"]) as broker,
    ):
        yield from _many_sites(Path(folder), broker)


def _cpu_s(owner: Process | Mosquitto) -> float:
    threads = Path(f"/proc/{owner.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def _memory_mb(owner: Process | Mosquitto) -> float:
    pages = int(Path(f"/proc/{owner.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


def _one_site(folder: Path, broker: Mosquitto) -> Iterator[Figure]:
    site, site_file = write_site(folder, broker.toml)
    with ExitStack() as stack:
        hub = stack.enter_context(hub_process(site_file, stderr=subprocess.DEVNULL))
        senders = {
            node.id: stack.enter_context(delivering(site, node.id))[1] for node in site.nodes
        }
        traffic = make_traffic(MEASURED_S + 20, VEHICLES_PER_S * 3600, seed=1)
        votes = make_votes(site, traffic, start_s=(start_s := time.time()))
        for second in range(MEASURED_S + 20):
            if second == 20:
                before_s = _cpu_s(hub), _cpu_s(broker)
            now_s = start_s + second
            time.sleep(max(now_s - time.time(), 0))
            while votes and votes[0].time.timestamp() < now_s - 2:
                senders[votes[0].node].send(votes.pop(0))
            for sender in senders.values():
                sender.listened(now_s - 1, now_s)
        hub_share = (_cpu_s(hub) - before_s[0]) / MEASURED_S
        broker_share = (_cpu_s(broker) - before_s[1]) / MEASURED_S
        hub_mb = _memory_mb(hub)
    yield Figure("A hub", "simulated", f"{hub_share:.1%} of a core, {hub_mb:.0f} MB")
    yield Figure("A site's own broker", "simulated", f"{broker_share:.2%} of a core")
    by_cpu, by_memory = 0.5 * 4 / hub_share, 0.5 * 8000 / hub_mb
    carried = f"{by_cpu:.0f} by CPU, {by_memory:.0f} by memory"
    yield Figure("Hubs on a machine with four such cores and 8 GB", "simulated", carried)


def _many_sites(folder: Path, broker: Mosquitto) -> Iterator[Figure]:
    site = site_at()
    vehicles = fuse(site, make_votes(site, make_traffic(600, 800, seed=1)))[:VEHICLES_EACH]
    status = HubStatus(online=True, nodes={node.id: NodeHealth(online=True) for node in site.nodes})
    _, site_file = write_site(folder, broker.toml)
    command = *PASSBY, "collect", folder / "centre.db", "--site", site_file
    with (
        open_centre(folder / "centre.db", create=True) as copy,
        Process(*command, stderr=subprocess.PIPE) as centre,
    ):
        assert b"connected" in centre.process.stderr.readline()
        time.sleep(1)
        empty_mb, context = _memory_mb(broker), tls_context(broker.broker)
        hubs = {f"s{number}": Client(CallbackAPIVersion.VERSION2) for number in range(SITES)}
        for site_id, hub in hubs.items():
            hub.tls_set_context(context)
            hub.username_pw_set("made", PASSWORD)
            hub.max_inflight_messages_set(0)
            hub.connect("127.0.0.1", broker.port, keepalive=600)
            hub.publish(status.topic(site_id), status.model_dump_json(), 1, retain=True)
        before_s = _cpu_s(broker), _cpu_s(centre)
        for sent, vehicle in enumerate(vehicles):
            for number, (site_id, hub) in enumerate(hubs.items(), 1):
                hub.publish(vehicle.topic(site_id), vehicle.model_dump_json(), 1)
                if number % 500 == 0:  # within the broker's queue for the subscriber
                    due = sent * SITES + number
                    wait_until(lambda due=due: count(copy, "records") >= due)
        per_site = VEHICLES_PER_S / (SITES * len(vehicles))
        broker_share = (_cpu_s(broker) - before_s[0]) * per_site
        centre_share = (_cpu_s(centre) - before_s[1]) * per_site
        broker_kb = (_memory_mb(broker) - empty_mb) * 1000 / SITES
        fleet = cost_of(*PASSBY, "fleet", "--site", site_file, "--json")
    yield Figure(
        f"The centre's broker with {SITES:,} sites",
        "simulated",
        f"{SITES * broker_share:.1%} of a core, {broker_kb:.0f} kB a site",
    )
    stored_gb = (folder / "centre.db").stat().st_size * per_site * 86_400 * SITES / 1e9
    yield Figure(
        f"`passby collect` with {SITES:,} sites",
        "simulated",
        f"{SITES * centre_share:.1%} of a core, {stored_gb:.0f} GB a day",
    )
    shown = f"{len(fleet.output.splitlines()):,} rows in {fleet.wall_s:.1f} s"
    yield Figure(f"`passby fleet` with {SITES:,} sites", "simulated", shown)
