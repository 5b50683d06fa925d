import math
import os
import resource
import socket
import subprocess
import time
from contextlib import ExitStack, closing

import pytest

from central_hub.counts.coverage import merge_intervals
from central_hub.fusion import fuse
from central_hub.store.database import open_store, store_path
from central_hub.store.feeds import record_start_s
from central_hub.store.listening import add_listening, listening_between
from central_hub.store.traffic import read_traffic
from central_hub.store.vehicles import vehicles_between
from edge_node.delivery.vote_sender import node_folder, open_outbox
from roadside.messages.hub_status import HubStatus
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.messages.node_status import NodeStatus, SensorStatus
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from testkit.brokers import Mosquitto, wait_until
from testkit.hubs import a_vote, count, delivering, hub_process, hub_thread, write_site
from testkit.made_votes import make_traffic, make_votes

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def broker():
    with Mosquitto() as broker:
        yield broker


def standing(vehicles):
    latest = {vehicle.id: vehicle for vehicle in sorted(vehicles, key=lambda v: v.revision)}
    return sorted((v.time, v.label, v.nodes) for v in latest.values() if not v.withdrawn)


def test_two_sites_on_one_broker_each_publish_the_vehicles_of_their_own_replay(broker, tmp_path):
    with ExitStack() as stack:
        expected = []
        for seed, site_id in enumerate(["north", "south"]):
            site, _ = write_site(tmp_path, broker.toml, nodes=4, site_id=site_id)
            votes = make_votes(site, make_traffic(90, 500, seed))
            heard = stack.enter_context(broker.collect(site_id, Vehicle))
            stack.enter_context(hub_thread(site))
            couriers = {n.id: stack.enter_context(delivering(site, n.id))[1] for n in site.nodes}
            for vote in votes:
                couriers[vote.node].send(vote)
            expected.append((heard, standing(fuse(site, votes))))
        assert expected[0][1] and expected[0][1] != expected[1][1]
        wait_until(lambda: all(standing(heard) == replayed for heard, replayed in expected))


def test_votes_and_listening_outlast_a_dead_broker_a_dead_hub_and_a_restart(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    broker.kill()
    with delivering(site, "n1") as (_, sender):
        for second in [*range(2000), *range(2100, 2105)]:
            sender.listened(second, second + 1)
        for number in range(1500):
            sender.send(a_vote(id=str(number), time=utc(number)))
    broker.start()
    with delivering(site, "n1") as (link, _), closing(open_outbox(node_folder(site, "n1"))) as box:
        link.wait_until_connected()
        link.send("test/ready", "", False).wait_for_publish(60)
        assert count(box, "outbox") == 1500 + 4
        with hub_thread(site) as db:
            wait_until(lambda: count(box, "outbox") == 0)
            assert count(db, "votes") == 1500
            [(node, intervals)] = listening_between(db, 10, 3000).items()
            assert (node, merge_intervals(intervals).tolist()) == ("n1", [[10, 2000], [2100, 2105]])


def test_status_gives_the_coverage_of_the_last_day(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    heard = Listening(id="1", node="n1", span="1", time=utc(time.time() - 5000), duration_s=864)
    with closing(open_store(site)) as db:
        add_listening(db, [heard])
    with broker.collect(site.id, HubStatus) as statuses, hub_thread(site):
        assert wait_until(lambda: statuses)[0].coverage == 0.01


def test_bad_messages_are_counted_and_dropped_and_a_duplicate_is_stored_once(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=2)
    good = a_vote().model_dump_json()
    bad = [
        ("n1", "not json"),
        ("n1", "[" * 10_000),
        ("n1", good.replace('"version":1', '"version":2')),
        ("n1", good.replace("1970-01-01T00:16:40Z", "0001-01-01T00:00:00+10:00")),
        ("n1", good + " " * 300_000),
        ("n1", good.replace("1970", "9999")),
        ("n2", good),
        ("n9", a_vote("n9").model_dump_json()),
    ]
    with broker.collect(site.id, HubStatus) as statuses, hub_thread(site) as db:
        wait_until(lambda: statuses)
        with broker.link(site.id) as link:
            for node, payload in [*bad, ("n1", good), ("n1", good)]:
                link.send(Vote.topic_for(site.id, node), payload, False)
            link.publish(NodeStatus(node="n1", online=True))
            wait_until(lambda: statuses[-1].nodes["n1"].online and count(db, "votes"))
        assert statuses[-1].dropped == len(bad)
        assert count(db, "votes") == 1


def test_status_gives_the_reason_why_each_node_is_faulty(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=6)
    reports = {
        "n1": {"sensors": {"microphone": SensorStatus(state="ok")}},
        "n2": {"sensors": {"microphone": SensorStatus(state="flat")}},
        "n3": {"sensors": {"geophone": SensorStatus(state="clipping")}},
        "n4": {"disk_problem": "database or disk is full"},
        "n5": {"time": utc(5000), "boot": "b", "monotonic_s": 9},
    }
    expected = [[], ["flat_line"], ["clipping"], ["disk"], ["clock"], ["offline"]]
    with broker.collect(site.id, HubStatus) as statuses, hub_thread(site):
        wait_until(lambda: statuses)
        with broker.link(site.id) as link:
            for node, report in reports.items():
                link.publish(NodeStatus(node=node, online=True, **report))
        wait_until(
            lambda: [[f.reason for f in n.faults] for n in statuses[-1].nodes.values()] == expected
        )


def test_vehicles_heard_on_a_cold_boot_move_to_their_true_time(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=3)
    booted_s = time.time() - 200
    votes = make_votes(site, make_traffic(90, 500, seed=1), start_s=booted_s)
    true_s = [vehicle.time.timestamp() for vehicle in fuse(site, votes)]

    def counted_s(db):
        return [vehicle.time.timestamp() for vehicle in vehicles_between(db, 0, 1e10)]

    with hub_thread(site) as db, ExitStack() as stack:
        nodes = {node.id: stack.enter_context(delivering(site, node.id)) for node in site.nodes}
        for vote in votes:
            cold = {"time": utc(vote.offset_s), "monotonic_s": vote.offset_s, "boot": "b"}
            nodes[vote.node][1].send(vote.model_copy(update=cold | {"clock_set": False}))
        wait_until(lambda: len(counted_s(db)) == len(true_s))
        assert max(counted_s(db)) < 100
        for node, (link, _) in nodes.items():
            now_s = time.time()
            clock = {"time": utc(now_s), "boot": "b", "monotonic_s": now_s - booted_s}
            link.publish(NodeStatus(node=node, online=True, **clock))
        wait_until(lambda: counted_s(db) == pytest.approx(true_s, abs=0.05, rel=0))


def test_the_command_tells_systemd_refuses_a_second_copy_and_leaves_a_will(
    broker, tmp_path, passby
):
    site, site_file = write_site(tmp_path, broker.toml)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        env = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        with broker.collect(site.id, HubStatus) as statuses, hub_process(site_file, env=env) as hub:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            twin = passby("hub", site_file, check=False)
            assert twin.returncode == 1 and "already running" in twin.stderr
            wait_until(lambda: statuses)
            assert all(status.online for status in statuses)
            hub.kill()
            wait_until(lambda: not statuses[-1].online)
            hub.start()
            wait_until(lambda: statuses[-1].online)
            hub.process.terminate()
            assert hub.process.wait(60) == 0
            wait_until(lambda: not statuses[-1].online)


def test_a_hub_that_cannot_write_says_so_and_loses_no_vote(broker, tmp_path):
    site, site_file = write_site(tmp_path, broker.toml, nodes=1)
    with (
        broker.collect(site.id, HubStatus) as statuses,
        hub_process(site_file, stderr=subprocess.DEVNULL) as hub,
        delivering(site, "n1") as (_, sender),
    ):
        wait_until(lambda: statuses)
        resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        sender.send(a_vote())
        wait_until(lambda: any("intake: disk" in fault.detail for fault in statuses[-1].faults))
        resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        with closing(open_store(site)) as db:
            wait_until(lambda: count(db, "votes") == 1)


def test_a_newer_store_is_refused_untouched(broker, tmp_path, passby):
    site, site_file = write_site(tmp_path, broker.toml)
    with closing(open_store(site)) as db:
        db.execute("PRAGMA user_version = 99")
    before = store_path(site).read_bytes()
    result = passby("hub", site_file, check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "Upgrade passby" in result.stderr
    assert store_path(site).read_bytes() == before


def test_a_boot_that_was_never_dated_is_not_counted_until_something_dates_it(broker, tmp_path):
    site, _ = write_site(tmp_path, broker.toml, nodes=1)
    cold, now_s = {"boot": "a", "clock_set": False}, round(time.time())
    with hub_thread(site) as db, delivering(site, "n1") as (link, sender):

        def counted():
            traffic = read_traffic(db, site, -math.inf, math.inf)
            return traffic.vehicles["time_s"].tolist(), traffic.observed.tolist()

        sender.send(a_vote(time=utc(5020), monotonic_s=20, **cold))
        sender.listened(5000, 5060, monotonic_s=0, **cold)
        wait_until(lambda: counted() == ([5020], [[5000, 5060]]))
        link.publish(NodeStatus(node="n1", online=True, time=utc(9), boot="b", monotonic_s=9))
        wait_until(lambda: counted() == ([], []))
        assert (count(db, "votes"), record_start_s(db) > 0) == (1, True)
        sender.listened(now_s - 540, now_s - 500, "a", 60)
        wait_until(lambda: counted() == ([now_s - 580], [[now_s - 600, now_s - 500]]))
