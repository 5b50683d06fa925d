import json
import re
import time

from passby.cli.broker_options import link_to_every_site
from roadside.messages.hub_status import Fault, HubStatus, NodeHealth
from roadside.messages.message import utc
from testkit.brokers import Mosquitto, wait_until
from testkit.certificates import secure_mosquitto
from testkit.hubs import hub_thread, write_site
from tests.commands import run


def test_fleet_shows_healthy_faulty_silent_and_dead_sites(passby):
    deaf = NodeHealth(online=True, faults=(Fault(reason="deaf", detail=""),))
    well = HubStatus(
        online=True,
        time=utc(time.time()),
        software="1.2",
        clock_synchronised=True,
        nodes={"n1": NodeHealth(online=True), "n2": deaf},
        coverage=0.5,
        last_vehicle=utc(0),
    )
    silent = well.model_copy(update={"time": utc(time.time() - 3600)})
    with Mosquitto() as broker:
        empty = passby("fleet", "--port", broker.port, "--wait", 0.05, check=False)
        assert "shows no site" in empty.stderr
        for site_id, status in {"a": well, "b": silent, "c": HubStatus(online=False)}.items():
            with broker.link(site_id) as link:
                link.publish(status)
        _, a, b, c = passby("fleet", "--port", broker.port).stdout.splitlines()
        assert run("fleet", "--port", broker.port, "--wait", 0.3, "--check").exit_code == 3
    shown = r"a yes 1/2 synchronised 50% 1.2 1970-01-01 00:00 UTC \d+ s n2 deaf"
    assert re.fullmatch(shown, " ".join(a.split())) and "60 min" in b
    assert b.split()[:2] == ["b", "no"] and c.split()[:3] == ["c", "no", "-"]


def test_fleet_check_passes_when_every_site_is_well():
    with Mosquitto() as broker, broker.link("a") as link:
        link.publish(HubStatus(online=True, time=utc(time.time()))).wait_for_publish(60)
        assert run("fleet", "--port", broker.port, "--wait", 0.3, "--check").exit_code == 0


def test_fleet_says_in_one_line_that_the_broker_is_down(passby):
    with Mosquitto() as broker:
        broker.kill()
        result = passby("fleet", "--port", broker.port, check=False)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "refused" in result.stderr


def test_fleet_shows_more_sites_than_a_default_broker_will_queue(passby):
    with Mosquitto() as broker:
        with broker.link("any") as link:
            for number in range(1500):
                link.send(HubStatus.topic_for(f"s{number}"), '{"online": false}', retained=True)
        assert passby("fleet", "--port", broker.port, "--json").stdout.count("\n") == 1500


def test_a_site_file_that_names_only_the_hubs_password_logs_in_as_the_hub(tmp_path):
    with secure_mosquitto(tmp_path, ["made"]) as far:
        _, site_file = write_site(tmp_path, far.toml.replace("{login}", "made"))
        with link_to_every_site(site_file, password_file=None) as link:
            link.wait_until_connected(60)
            assert link.problem is None


def test_the_centre_sees_a_hub_over_tls_and_its_certificate_warning(passby, tmp_path, hurried):
    with (
        Mosquitto() as local,
        secure_mosquitto(tmp_path, ["made", "centre", "test"], days=9) as far,
    ):
        site, site_file = write_site(tmp_path, local.toml, more=f"[uplink]\n{far.toml}")
        with far.collect(site.id, HubStatus) as statuses, hub_thread(site):
            wait_until(lambda: statuses and statuses[-1].faults)
            row = json.loads(passby("fleet", "--site", site_file, "--json").stdout)
    assert (row["site"], row["online"], row["nodes_well"], row["nodes"]) == ("made", True, 0, 8)
    assert any(fault.startswith("hub certificate: the centre's") for fault in row["faults"])
