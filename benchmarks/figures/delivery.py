"""Delivery through faults

Eight node processes, `passby hub` and a Mosquitto with default settings run on one machine. A
seeded fault comes about every 0.6 s: kill -9 of a node, the hub or the broker, a broker outage of
up to 4 s, or a node killed and restarted during such an outage. A trigger in each outbox copies
every vote that enters it, and the copies are compared with the hub's store. One run uses
`passby node` on simulated traffic. The other uses test nodes that send 20 votes a second through
the same code.

The baseline for the backlog is the usual way with MQTT: each node gives its votes to
`mosquitto_pub` at QoS 1, for a connected subscriber, and relies on the broker to keep them.
"""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from central_hub.store.database import open_store, transaction
from edge_node.delivery.vote_sender import OUTBOX, node_folder, open_outbox
from roadside.messages.vote import Vote
from roadside.site import Site, load_site
from testkit.brokers import Mosquitto, wait_until
from testkit.harness import PASSBY, ROOT, Figure, cost_of
from testkit.hubs import Process, count, delivering, hub_process, write_site
from testkit.made_votes import make_traffic, make_votes

FAULTS = 100
BACKLOG = 100_000
AUDIT = """
    CREATE TABLE audit (payload TEXT);
    CREATE TRIGGER auditing AFTER INSERT ON outbox WHEN new.topic LIKE '%/votes'
    BEGIN INSERT INTO audit VALUES (new.payload); END;
"""


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        cost_of(*PASSBY, "simulate", folder, "--minutes", 3, "--flow", 900, "--seed", 1)
        site_file = Path(folder, "site.toml")
        site_file.write_text(f"{site_file.read_text()}\n[broker]\n{broker.toml}")
        yield _through_faults("`passby node`", broker, site_file, (*PASSBY, "node"), seed=1)
    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        _, site_file = write_site(Path(folder), broker.toml)
        eager = sys.executable, "-m", "benchmarks.eager_node"
        yield _through_faults("20 votes a second", broker, site_file, eager, seed=2)
    with tempfile.TemporaryDirectory() as folder, Mosquitto() as broker:
        yield _backlog(broker, Path(folder))


def _through_faults(
    name: str, broker: Mosquitto, site_file: Path, node_command: Sequence[str], seed: int
) -> Figure:
    site = load_site(site_file)
    quiet = {"stderr": subprocess.DEVNULL, "cwd": ROOT}
    with ExitStack() as stack:
        outboxes = [stack.enter_context(_outbox(site, node.id)) for node in site.nodes]
        for outbox in outboxes:
            outbox.executescript(AUDIT)
        store = stack.enter_context(closing(open_store(site)))
        hub = stack.enter_context(hub_process(site_file, **quiet))
        with ExitStack() as running:
            nodes = [
                running.enter_context(Process(*node_command, site_file, node.id, **quiet))
                for node in site.nodes
            ]
            wait_until(lambda: count(store, "votes"))
            _inject_faults(random.Random(seed), broker, hub, nodes)
        _drain(site, outboxes)
        cast = [vote for outbox in outboxes for vote in _votes(outbox, "audit")]
        stored = Counter(_votes(store, "votes"))
    lost = sum(vote not in stored for vote in cast)
    twice = stored.total() - len(stored)
    mistaken = len(cast) - len({(node, vote_id) for node, vote_id, _ in cast})
    return Figure(
        f"Votes lost / stored twice / mistaken for an old one, {FAULTS} faults, {name}",
        "simulated",
        f"{lost} / {twice} / {mistaken} of {len(cast):,}",
        "0 / 0 / 0",
    )


def _inject_faults(
    chance: random.Random, broker: Mosquitto, hub: Process, nodes: list[Process]
) -> None:
    for _ in range(FAULTS):
        time.sleep(chance.uniform(0.1, 1.1))
        [fault] = chance.choices(["node", "hub", "broker", "outage", "both"], [10, 4, 2, 1, 1])
        victim = {"node": chance.choice(nodes), "hub": hub}.get(fault, broker)
        assert victim.process.poll() is None, f"the {fault} had ended by itself"
        victim.kill()
        if fault == "both":
            node = chance.choice(nodes)
            node.kill()
            node.start()
        if fault in ("outage", "both"):
            time.sleep(chance.uniform(1, 4))
        victim.start()


def _outbox(site: Site, node_id: str) -> closing[sqlite3.Connection]:
    return closing(open_outbox(node_folder(site, node_id)))


def _votes(db: sqlite3.Connection, table: str) -> list[tuple[str, str, str]]:
    votes = (
        Vote.model_validate_json(text) for (text,) in db.execute(f"SELECT payload FROM {table}")
    )
    # The hub decides for itself whether a clock was set.
    return [(vote.node, vote.id, vote.model_dump_json(exclude={"clock_set"})) for vote in votes]


def _drain(site: Site, outboxes: list[sqlite3.Connection]) -> None:
    with ExitStack() as stack:
        for node in site.nodes:
            stack.enter_context(delivering(site, node.id))
        wait_until(
            lambda: not any(count(box, "(SELECT 1 FROM outbox LIMIT 1)") for box in outboxes), 900
        )


def _backlog(broker: Mosquitto, folder: Path) -> Figure:
    site, site_file = write_site(folder, broker.toml)
    votes = make_votes(site, make_traffic(100_000, 500, seed=1))[:BACKLOG]
    assert len(votes) == BACKLOG
    with ExitStack() as stack:
        outboxes = {node.id: stack.enter_context(_outbox(site, node.id)) for node in site.nodes}
        with ExitStack() as filling:
            for outbox in outboxes.values():
                filling.enter_context(transaction(outbox))
            for vote in votes:
                OUTBOX.put(outboxes[vote.node], site.id, vote)
        store = stack.enter_context(closing(open_store(site)))
        stack.enter_context(hub_process(site_file, stderr=subprocess.DEVNULL))
        started_s = time.monotonic()
        _drain(site, list(outboxes.values()))
        took_s = time.monotonic() - started_s
        stored = count(store, "votes")
    return Figure(
        f"Votes stored from a backlog of {BACKLOG:,}",
        "simulated",
        f"{stored:,}, in {took_s:.0f} s",
        "all",
        f"{_plainly_delivered(broker, votes):,}",
    )


def _plainly_delivered(broker: Mosquitto, votes: list[Vote]) -> int:
    def publish(node: str) -> None:
        lines = "".join(f"{vote.model_dump_json()}\n" for vote in votes if vote.node == node)
        topic = Vote.topic_for("plain", node)
        command = f"mosquitto_pub -h 127.0.0.1 -p {broker.port} -q 1 -l -t {topic}"
        subprocess.run(command.split(), input=lines, text=True, check=True)

    with broker.collect("plain", Vote) as heard, ThreadPoolExecutor(8) as pool:
        list(pool.map(publish, {vote.node for vote in votes}))
        before = -1
        while before < len(heard):
            before = len(heard)
            time.sleep(2)
        return len(heard)
