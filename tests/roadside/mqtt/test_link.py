import json
import ssl
import subprocess
from pathlib import Path

import pytest
from paho.mqtt.client import Client
from pydantic import ValidationError

from roadside.errors import UserError
from roadside.messages.ack import Ack
from roadside.messages.hub_status import HubStatus
from roadside.messages.node_status import NodeStatus
from roadside.mqtt.link import Link
from roadside.site.broker import Broker, Uplink
from testkit.brokers import Mosquitto, wait_until
from testkit.certificates import PASSWORD, certify, secure_mosquitto


def test_a_restarted_broker_gets_the_subscriptions_and_the_retained_status_again():
    with Mosquitto() as broker, broker.link("s") as link, link.inbox(Ack) as acks:
        link.publish(NodeStatus(node="n1", online=True))
        broker.kill()
        broker.start()
        with broker.collect("s", NodeStatus) as statuses, broker.link("s") as hub:
            assert wait_until(lambda: statuses)[0].online
            hub.publish(Ack(node="n1", ids=("a",)))
            assert acks.get(timeout=60).ids == ("a",)


def test_a_failing_handler_and_a_fault_inside_paho_are_both_survived(monkeypatch):
    with Mosquitto() as broker, broker.link("s") as link:
        link.subscribe(Ack, lambda ack: 1 / 0)
        link.publish(Ack(node="n1", ids=()))
        wait_until(lambda: link.dropped == 1)
        with monkeypatch.context() as patch:
            patch.setattr(Client, "loop_misc", lambda client: 1 / 0)
            link.publish(NodeStatus(node="n1", online=True))
            assert "ZeroDivisionError" in str(wait_until(lambda: link.problem))
        wait_until(lambda: link.connections > 1 and link.connected.is_set())


def refusal(broker, login="s"):
    with Link(broker, "s", login) as link, pytest.raises(UserError) as caught:
        link.wait_until_connected(60)
    return str(caught.value)


def test_tls_and_logins_let_in_only_what_is_right_and_log_no_secret(tmp_path, caplog):
    caplog.set_level("DEBUG")
    certify(tmp_path / "other")
    with secure_mosquitto(tmp_path, ["s", "n1@s"]) as broker:
        with Link(broker.broker, "s", "n1@s") as link:
            link.wait_until_connected(60)
        for ca_file in None, tmp_path / "other" / "ca.pem":
            stranger = broker.broker.model_copy(update={"ca_file": ca_file})
            assert "cannot be trusted" in refusal(stranger)
        assert "n2@s.password" in refusal(broker.broker, "n2@s")
        (tmp_path / "s.password").write_text(f"{PASSWORD} battery")
        assert "refused 's'" in refusal(broker.broker)
    assert "refused 's'" in caplog.text and PASSWORD not in caplog.text


def test_a_certificate_for_another_host_is_refused(tmp_path):
    with secure_mosquitto(tmp_path, ["s"], name="DNS:elsewhere.example") as broker:
        assert "mismatch" in refusal(broker.broker)


def test_no_password_goes_to_another_host_in_plain_text_by_default():
    remote = {"host": "hub.example", "password_file": "secret"}
    with pytest.raises(ValidationError, match="unencrypted"):
        Broker(**remote)
    assert not Broker(**remote, allow_plain_text=True).tls
    for secured in Broker(**remote, ca_file="ca.pem"), Uplink(**remote):
        assert (secured.tls, secured.port) == (True, 8883)


def test_a_client_certificate_logs_in_and_its_absence_is_named(tmp_path):
    certify(tmp_path)
    files = {"certfile": "broker.pem", "keyfile": "broker.key", "cafile": "ca.pem"}
    settings = "".join(f"{key} {tmp_path / name}\n" for key, name in files.items())
    with Mosquitto(f"{settings}require_certificate true\nuse_identity_as_username true") as far:
        plain = {"port": far.port, "ca_file": tmp_path / "ca.pem"}
        own = {"cert_file": tmp_path / "{login}.pem", "key_file": tmp_path / "{login}.key"}
        with Link(Broker(**plain, **own), "s", "broker") as link:
            link.wait_until_connected(60)
        assert "cert_file" in refusal(Broker(**plain))
        wrong = own | {"key_file": tmp_path / "ca.key"}
        assert "not a certificate with its key" in refusal(Broker(**plain, **wrong), "broker")


def test_an_authority_that_fails_strict_verification_is_told_what_it_lacks(tmp_path, monkeypatch):
    usual = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    with secure_mosquitto(tmp_path, ["s"]) as broker:
        again = "openssl req -x509 -key ca.key -out ca.pem -subj /CN=ca"  # as in mosquitto-tls(7)
        subprocess.run(again.split(), cwd=tmp_path, check=True)
        assert "keyUsage=critical,keyCertSign" in refusal(broker.broker)
        subprocess.run([*again.split(), "-addext", "keyUsage=critical,keyCertSign"], cwd=tmp_path)
        with Link(broker.broker, "s", "s") as link:
            link.wait_until_connected(60)


@pytest.mark.parametrize("kind", [Broker, Uplink])
def test_a_broker_with_no_retained_messages_no_empty_ids_and_a_small_window_is_used(kind):
    limits = "retain_available false\nallow_zero_length_clientid false\nmax_inflight_messages 5"
    with Mosquitto(f"allow_anonymous true\n{limits}") as broker:
        own = kind(host="127.0.0.1", port=broker.port)
        with (
            broker.collect("s", HubStatus) as statuses,
            Link(own, "s", "s", will=HubStatus(online=False)) as link,
        ):
            link.wait_until_connected(60)
            link.publish(HubStatus(online=True))
            assert wait_until(lambda: statuses)[0].online
            assert link.connections == 1
            assert kind is Broker or link.limits.most_in_flight == 5


def refusing_subscriptions(folder):
    """A broker on which anyone may change that rule while it runs."""
    control = {"acltype": "publishClientSend", "topic": "$CONTROL/#", "allow": True}
    rules = {
        "defaultACLAccess": {"subscribe": False, "publishClientSend": True},
        "roles": [{"rolename": "admin", "acls": [control]}],
        "groups": [{"groupname": "anyone", "roles": [{"rolename": "admin"}]}],
        "anonymousGroup": "anyone",
        "clients": [],
    }
    (path := folder / "rules.json").write_text(json.dumps(rules))
    [plugin] = Path("/usr/lib").glob("*/mosquitto_dynamic_security.so")
    return Mosquitto(f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {path}")


def test_a_refused_subscription_is_asked_for_again_on_the_same_connection(tmp_path):
    acls = [{"acltype": kind, "allow": True} for kind in ("subscribe", "publishClientReceive")]
    allow = json.dumps({"commands": [{"command": "setDefaultACLAccess", "acls": acls}]})
    with (
        refusing_subscriptions(tmp_path) as broker,
        broker.link("s") as link,
        link.inbox(Ack) as acks,
    ):
        wait_until(lambda: link.refusal)
        link.send("$CONTROL/dynamic-security/v1", allow, retained=False)
        wait_until(lambda: not link.refusal, 30)
        link.publish(Ack(node="n1", ids=("a",)))
        assert acks.get(timeout=30).ids == ("a",)
        assert link.connections == 1


def test_a_refused_subscription_is_one_line_from_collect(tmp_path, passby):
    with refusing_subscriptions(tmp_path) as broker:
        result = passby("collect", tmp_path / "c.db", "--port", broker.port, check=False)
    assert result.returncode == 1
    assert "does not let 'centre' read passby/+/" in result.stderr.splitlines()[-1]
