import shutil
from contextlib import ExitStack, contextmanager

import pytest

from passby.cli.commands import init
from passby.provisioning.boards import provision
from passby.provisioning.centre import provision_centre
from roadside.errors import UserError
from roadside.messages.ack import Ack
from roadside.messages.hub_status import HubStatus
from roadside.messages.node_status import NodeStatus
from roadside.messages.resend import Request
from roadside.mqtt.link import EVERY_SITE, Link
from roadside.site import load_site
from testkit.brokers import Mosquitto, wait_until
from testkit.systemd_units import UNITS, exposure, verify


@pytest.fixture
def site_file(tmp_path):
    options = ["--id", "ramp", "--nodes", "2", "--hub", "127.0.0.1"]
    init.command([str(tmp_path), *options], standalone_mode=False)
    provision(tmp_path / "site.toml", tmp_path / "boards")
    return tmp_path / "site.toml"


@contextmanager
def installed_broker(site_file):
    """Mosquitto with the hub's settings, but on a loopback port. Yields a way to log in."""
    folder = site_file.parent / "boards/hub/mosquitto"
    settings = (folder / "passby.conf").read_text().replace("/etc/mosquitto/passby", str(folder))
    with Mosquitto(settings.partition("\n")[2]) as mosquitto, ExitStack() as links:

        def log_in(login, board_file):
            broker = load_site(board_file).broker.model_copy(update={"port": mosquitto.port})
            link = links.enter_context(Link(broker, "ramp", login))
            link.wait_until_connected(60)
            return link

        yield log_in


def test_init_never_overwrites(passby, site_file):
    before = site_file.read_text()
    assert "exists already" in passby("init", site_file, check=False).stderr
    assert site_file.read_text() == before


def test_a_host_that_no_certificate_can_name_is_refused(passby, site_file):
    site_file.write_text(site_file.read_text().replace("127.0.0.1", "hüb.local"))
    [line] = passby("provision", site_file, check=False).stderr.splitlines()
    assert "broker.host" in line


def test_a_board_gets_only_its_own_secret(site_file):
    board = site_file.parent / "boards/nodes/n1"
    secret = [path for path in board.rglob("*") if path.suffix in (".password", ".key")]
    assert [path.name for path in secret] == ["n1@ramp.password"]
    assert secret[0].stat().st_mode & 0o077 == 0
    assert not list((site_file.parent / "boards").rglob("ca.key"))


def test_each_login_may_send_only_its_own_messages(site_file):
    boards = site_file.parent / "boards"
    with installed_broker(site_file) as log_in:
        hub = log_in("ramp", boards / "hub/passby/site.toml")
        node = log_in("n1@ramp", boards / "nodes/n1/passby/site.toml")
        centre = log_in("centre", site_file)
        statuses, acks = [], []
        hub.subscribe(NodeStatus, statuses.append)
        node.subscribe(Ack, acks.append, "n1")
        for link, name in ((node, "n2"), (centre, "n2"), (hub, "n2"), (node, "n1")):
            link.publish(NodeStatus(node=name, online=False)).wait_for_publish(60)
        for link, name in ((centre, "centre"), (node, "node"), (hub, "hub")):
            link.publish(Ack(node="n1", ids=(name,))).wait_for_publish(60)
        wait_until(lambda: statuses and acks)
        assert [status.node for status in statuses] == ["n1"]
        assert [ack.ids for ack in acks] == [("hub",)]


def test_replacing_a_node_revokes_its_login_and_no_other(site_file):
    old = shutil.copytree(site_file.parent / "boards/nodes", site_file.parent / "old")
    provision(site_file, site_file.parent / "boards", replaced=["n1"])
    with installed_broker(site_file) as log_in:
        log_in("n2@ramp", old / "n2/passby/site.toml")
        log_in("n1@ramp", site_file.parent / "boards/nodes/n1/passby/site.toml")
        with pytest.raises(UserError, match="login"):
            log_in("n1@ramp", old / "n1/passby/site.toml")


def test_at_the_centre_a_site_may_send_only_its_own_messages(site_file, tmp_path):
    out, settings = tmp_path / "centre", tmp_path / "centre/server/mosquitto/passby.conf"
    provision_centre("127.0.0.1", [str(site_file), "gone"], out, store="postgresql:///passby")
    shutil.copytree(out / "sites/ramp/uplink", tmp_path / "uplink")
    site_file.write_text(site_file.read_text() + (out / "sites/ramp/uplink.toml").read_text())
    shutil.move(out / "sites/gone", tmp_path / "gone")
    provision_centre("127.0.0.1", ["other"], out)
    assert "postgresql:///passby" in (out / "server/passby/centre.env").read_text()
    provision(site_file, tmp_path / "boards")
    uplink = load_site(tmp_path / "boards/hub/passby/site.toml").uplink
    text = settings.read_text().replace("/etc/mosquitto/passby", str(settings.parent))
    with Mosquitto(text.partition("\n")[2]) as mosquitto:

        def link(login, site_id, password_file, will=None):
            own = uplink.model_copy(update={"port": mosquitto.port, "password_file": password_file})
            return Link(own, site_id, login, will)

        with (
            link("centre", EVERY_SITE, out / "server/passby/centre.password") as centre,
            link("ramp", "ramp", uplink.password_file, HubStatus(online=False)) as hub,
            link("gone", "gone", tmp_path / "gone/uplink/password") as gone,
            hub.inbox(Request) as requests,
        ):
            seen = {}
            centre.subscribe_sites(HubStatus, seen.__setitem__)
            hub.wait_until_connected(60)
            hub.send(HubStatus.topic_for("other"), '{"online": true}', True)
            hub.publish(HubStatus(online=True))
            assert list(wait_until(lambda: seen)) == ["ramp"]
            assert "publish on passby/other/status" in str(wait_until(lambda: hub.refusal))
            centre.send(Request.topic_for("ramp"), '{"want": "totals"}', False)
            assert requests.get(timeout=60).want == "totals"
            assert "refused 'gone'" in str(wait_until(lambda: gone.problem))


def test_the_centre_refuses_a_bad_id_or_a_password_in_its_url_before_it_writes(tmp_path):
    for site, store, cause in [
        ("centre", None, "login"),
        ("../up", None, "neither"),
        ("a", "postgresql://passby:secret@127.0.0.1/passby", "holds a password"),
    ]:
        with pytest.raises(UserError, match=cause):
            provision_centre("127.0.0.1", [site], tmp_path, store=store)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", UNITS)
def test_a_unit_is_valid_and_hardened(name):
    assert verify(name) == ""
    assert exposure(name) <= 2.5
