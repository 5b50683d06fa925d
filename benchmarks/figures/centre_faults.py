"""The centre through faults

Two `passby collect` processes share 1,000 sites in one PostgreSQL. The hubs are stand-ins: each has
a real store and the real resend code, but 100 share one connection and outbox. They send new,
corrected and withdrawn vehicles, bins and alerts before, during and after each fault. A fault is a
SIGKILL of a collector, of all PostgreSQL's processes, or of the broker, which is then started
again. A collector that starts while PostgreSQL is down exits, and stays down until its next turn.
The next fault comes once the centre has stored something new. At the end, every payload is
compared with the hub's.

Mosquitto has its default settings. The three nats-servers are behind a TCP load balancer. There the
faults kill collectors and PostgreSQL, except the 50th, which kills one node for good.
"""

import random
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from central_hub.centre.store.address import open_centre
from central_hub.delivery.resend import KINDS
from roadside.messages.message import utc
from testkit.brokers import Mosquitto, wait_until
from testkit.harness import PASSBY, Figure
from testkit.hubs import Process, is_copied
from testkit.nats import NatsCluster
from testkit.pages import a_vehicle
from testkit.postgres import Postgres
from testkit.stand_in_hubs import StandInHubs, a_bin, an_alert

SITES, SITES_ON_A_LINK, FAULTS = 1000, 100, 100
MESSAGES_A_STEP = 100
PERIOD_S = 40 * 86_400  # of the records' times, so that catching up descends from blocks to hours


def measure() -> Iterator[Figure]:
    with Mosquitto() as broker:
        yield _run(
            "Mosquitto", broker, lambda _, choose: choose(("collector", "database", "broker"))
        )
    with NatsCluster() as cluster:
        yield _run("three nats-servers", cluster, _cluster_fault)


def _cluster_fault(number: int, choose: Callable) -> str:
    return "node" if number == FAULTS // 2 else choose(("collector", "database"))


class _Traffic:
    def __init__(self, groups: list[StandInHubs]) -> None:
        self._random, self._sent, self._now_s = random.Random(1), [], time.time()
        self._hubs = [(group, site_id) for group in groups for site_id in group.stores]
        self._revisions = Counter()

    def send(self) -> None:
        for _ in range(MESSAGES_A_STEP):
            time_s, draw = self._now_s - self._random.uniform(0, PERIOD_S), self._random.random()
            hub, name = self._random.choice(self._hubs), str(len(self._sent))
            if draw < 0.2 and self._sent:
                hub, message = self._random.choice(self._sent)
                if hasattr(message, "id"):
                    changes = {"time": utc(time_s), "withdrawn": draw < 0.05}
                    message = message.model_copy(update=changes)
            elif draw < 0.4:
                message = a_bin(time_s // 900 * 900)
            else:
                message = (an_alert if draw < 0.5 else a_vehicle)(name, time_s)
            key = hub[1], type(message), getattr(message, "id", None) or message.start
            self._revisions[key] += 1
            hub[0].store(hub[1], message.model_copy(update={"revision": self._revisions[key]}))
            self._sent.append((hub, message))

    @property
    def revisions(self) -> int:
        return self._revisions.total()


def _run(name: str, broker: Mosquitto | NatsCluster, pick: Callable) -> Figure:
    chance, faults = random.Random(2), Counter()
    with ExitStack() as stack:
        enter = stack.enter_context
        postgres = enter(Postgres())
        url = postgres.new_database()
        open_centre(url, create=True).close()

        def ask(query: str) -> list:
            with open_centre(url) as db:
                return db.query(query)

        def stored() -> int:
            time.sleep(0.3)
            return ask("SELECT coalesce(sum(revision), 0) FROM records")[0][0]

        command = *PASSBY, "collect", url, "--port", broker.port
        collectors = [enter(Process(*command, stderr=subprocess.DEVNULL)) for _ in range(2)]
        names = [f"s{number}" for number in range(SITES)]
        groups = [
            enter(StandInHubs(broker.broker, names[at : at + SITES_ON_A_LINK], pause_s=0.1))
            for at in range(0, SITES, SITES_ON_A_LINK)
        ]
        traffic = _Traffic(groups)
        for number in range(1, FAULTS + 1):
            before = stored()
            traffic.send()
            wait_until(lambda before=before: stored() > before, 900)
            traffic.send()
            faults[kind := pick(number, chance.choice)] += 1
            if kind == "node":
                broker.nodes[0].kill()
                continue
            victim = {"collector": chance.choice(collectors), "database": postgres}.get(
                kind, broker
            )
            victim.kill()
            traffic.send()
            victim.start()
        ended_s = time.monotonic()
        wait_until(lambda: stored() >= traffic.revisions, 1800)
        took_s = time.monotonic() - ended_s
        with open_centre(url) as db:
            exact = 0
            for group in groups:
                with group.lock:
                    exact += sum(is_copied(own, db, site) for site, own in group.stores.items())
        held = dict(ask("SELECT record, count(*) FROM records GROUP BY 1"))
    killed = ", ".join(f"{kind} {times}" for kind, times in faults.most_common())
    return Figure(
        f"Sites copied exactly through {name}; killed: {killed}",
        "simulated",
        f"{exact:,}, with {', '.join(f'{held[record]:,} {record}' for record in KINDS)};"
        f" complete {took_s:.0f} s after the last fault",
        f"{SITES:,}",
    )
