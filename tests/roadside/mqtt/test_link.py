import pytest
from paho.mqtt.client import Client
from pydantic import ValidationError

from roadside.errors import UserError
from roadside.messages.ack import Ack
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
