"""Hubs, and nodes that only deliver, for tests and benchmarks."""

import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from functools import partial

from central_hub.centre.collector import collect
from central_hub.centre.store.address import open_centre
from central_hub.centre.store.database import Database
from central_hub.daemon import run_hub
from central_hub.store.database import open_store
from edge_node.delivery.vote_sender import VoteSender
from roadside.messages.message import utc
from roadside.messages.node_status import NodeStatus
from roadside.messages.vote import Vote
from roadside.mqtt.link import EVERY_SITE, Link
from roadside.site import load_site
from roadside.site.broker import CENTRE_LOGIN, node_login
from testkit.harness import PASSBY


def a_vote(node="n1", **fields):
    fields = {"id": "a", "time": utc(1000), "label": "car", "probabilities": {}} | fields
    return Vote(node=node, **fields)


def write_site(folder, broker_toml, nodes=8, site_id="made", more="", zone=None):
    """Write `SITE.toml`, with nodes n1, n2... 15 m apart, and return the site and the file."""
    path = folder / f"{site_id}.toml"
    entries = (f'[[nodes]]\nid = "n{at + 1}"\nposition_m = {15 * at}\n' for at in range(nodes))
    top = f'id = "{site_id}"' + (f'\ntime_zone = "{zone}"' if zone else "")
    path.write_text(f"{top}\n[broker]\n{broker_toml}\n{more}\n{''.join(entries)}")
    return load_site(path), path


@contextmanager
def _beside(db, daemon, *arguments):
    stop = threading.Event()
    thread = threading.Thread(target=daemon, args=(*arguments, stop))
    with closing(db):
        thread.start()
        try:
            yield db
        finally:
            stop.set()
            thread.join()


def hub_thread(site):
    """Run a hub in this process, and give a connection to its store."""
    return _beside(open_store(site), run_hub, site)


class Process:
    """A context manager for a program that may be killed and started again."""

    def __init__(self, *command, **options):
        self._command, self._options = list(map(str, command)), options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(self._command, **self._options)

    def kill(self):
        self.process.kill()
        self.process.wait()


def hub_process(site_file, **options):
    return Process(*PASSBY, "hub", site_file, **options)


@contextmanager
def delivering(site, node_id):
    """A node's link and sender, with no sensors."""
    will = NodeStatus(node=node_id, online=False)
    with (
        Link(site.broker, site.id, node_login(site.id, node_id), will) as link,
        VoteSender(site, node_id, link) as sender,
    ):
        yield link, sender


def collecting(store, broker, **options):
    """Run the centre's collector in this process, and give a connection to its database."""
    link = Link(broker, EVERY_SITE, CENTRE_LOGIN)
    return _beside(open_centre(store, create=True), partial(collect, **options), store, link)


def is_copied(store, copy, site_id, records=("vehicles", "bins", "alerts")):
    """Whether the centre holds just what the hub does, byte for byte."""
    at_centre = "SELECT payload FROM records WHERE site = ? AND record = ?"
    return all(
        set(store.execute(f"SELECT payload FROM {record}"))
        == set(copy.query(at_centre, site_id, record))
        for record in records
    )


def count(db: sqlite3.Connection | Database, rows: str) -> int:
    query = f"SELECT count(*) FROM {rows}"
    return db.value(query) if isinstance(db, Database) else db.execute(query).fetchone()[0]
