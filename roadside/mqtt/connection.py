"""One connection to a broker, with a paho client of its own, and what the broker refused on it."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from roadside.errors import UserError
from roadside.mqtt.credentials import certificate_expiry, read_password, tls_context
from roadside.site.broker import Broker
from roadside.system.backoff import Backoff

CONNECT_S = 15.0  # a TLS handshake over a poor cellular link
MQTT_3, MQTT_5 = MQTTProtocolVersion.MQTTv311, MQTTProtocolVersion.MQTTv5
_MAX_UNCONFIRMED = 2000  # messages that may wait in memory for a slow broker
_RESUBSCRIBE_S = (1.0, 60.0)  # before asking again for a refused filter: at first, and at most


@dataclass
class BrokerLimits:
    """What a broker has said of itself, over MQTT 5."""

    retains: bool = True
    most_in_flight: int = 20  # Mosquitto's default; some brokers disconnect a client with more


@dataclass(frozen=True)
class Receipt:
    """The broker's answer to one message."""

    _info: MQTTMessageInfo
    _refused_ids: set[int]

    def is_answered(self) -> bool:
        return self._info.is_published()

    def is_refused(self) -> bool:
        """Only MQTT 5 can say so. MQTT 3.1.1 acknowledges a message that it then discards."""
        return self.is_answered() and self._info.mid in self._refused_ids

    def wait_for_publish(self, timeout_s: float) -> None:
        self._info.wait_for_publish(timeout_s)


class Connection:
    def __init__(
        self,
        broker: Broker,
        login: str,
        client_id: str,
        protocol: MQTTProtocolVersion,
        limits: BrokerLimits,
    ) -> None:
        self.is_accepted = False
        self.certificate_expires: datetime | None = None
        self.refused_filters: dict[str, int] = {}  # with the QoS that was asked for
        self._broker, self._login, self._limits = broker, login, limits
        self._filters: dict[int | None, tuple[str, int]] = {}  # unanswered, by packet id
        self._retry, self._retry_s = Backoff(*_RESUBSCRIBE_S), 0.0
        self._subscribing = threading.Lock()
        self._refused_ids: set[int] = set()
        self._receipts: dict[str, Receipt] = {}  # the latest on each topic
        self._is_refused: dict[str, bool] = {}
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        client.connect_timeout = CONNECT_S
        # Otherwise outboxes set the pace.
        client.max_inflight_messages_set(limits.most_in_flight if protocol == MQTT_5 else 0)
        client.max_queued_messages_set(_MAX_UNCONFIRMED)
        # Files are read for each connection, so a renewed secret needs no restart.
        if broker.tls:
            client.tls_set_context(tls_context(broker, login))
        if broker.password_file or broker.username:
            client.username_pw_set(login, read_password(broker, login))
        client.on_publish = lambda _client, _data, mid, answer, _: self._published(mid, answer)
        client.on_subscribe = lambda _client, _data, mid, answers, _: self._subscribed(mid, answers)
        # With this set, paho leaves all writing to the thread that runs its loop.
        client.on_socket_register_write = lambda *_: None

    def set_will(self, topic: str, payload: str, retained: bool) -> None:
        self._client.will_set(topic, payload, 1, retained and self._limits.retains)

    def run(
        self,
        keepalive_s: int,
        accepted: Callable[[], None],
        receive: Callable[[MQTTMessage], None],
        closing: threading.Event,
    ) -> None:
        """Until either side closes the connection."""
        client = self._client
        client.on_connect = lambda _client, _data, _flags, *answer: self._greet(accepted, *answer)
        client.on_message = lambda _client, _data, packet: receive(packet)
        client.connect(self._broker.host, self._broker.port, keepalive_s)
        connection = client.socket()
        assert isinstance(connection, socket.socket)
        with connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if isinstance(connection, ssl.SSLSocket):
                self.certificate_expires = certificate_expiry(self._broker, connection)
            while not client.loop(timeout=1.0):
                if closing.is_set():
                    client.disconnect()
                elif self.refused_filters:
                    self._subscribe_again()

    def close(self) -> None:
        self._client.disconnect()

    def send(self, topic: str, payload: str, retained: bool) -> Receipt | None:
        info = self._client.publish(topic, payload, 1, retained and self._limits.retains)
        if info.rc:
            return None
        receipt = self._receipts[topic] = Receipt(info, self._refused_ids)
        return receipt

    def subscribe(self, topic_filter: str, qos: int) -> None:
        with self._subscribing:
            self._filters[self._client.subscribe(topic_filter, qos)[1]] = topic_filter, qos

    def refused_topics(self) -> list[str]:
        """Those on which the broker refused the last message that it answered."""
        for topic, receipt in self._receipts.copy().items():
            if receipt.is_answered():
                self._is_refused[topic] = receipt.is_refused()
        return sorted(topic for topic, refused in self._is_refused.copy().items() if refused)

    def _greet(
        self, accepted: Callable[[], None], answer: ReasonCode, stated: Properties | None
    ) -> None:
        limits = self._limits
        if answer == "Unsupported protocol version":
            return
        if answer == "Retain not supported":
            limits.retains = False
        elif answer.is_failure:
            cause, remedy = f"refused {self._login!r} ({answer})", _remedy(answer)
            raise UserError(self._broker.address, cause, remedy)
        elif (most := getattr(stated, "ReceiveMaximum", 65_535)) < limits.most_in_flight:
            limits.most_in_flight = most  # paho takes it only before it connects
            self.close()
        else:
            limits.retains &= bool(getattr(stated, "RetainAvailable", True))
            self.is_accepted = True
            accepted()

    def _published(self, packet_id: int, answer: ReasonCode) -> None:
        (self._refused_ids.add if answer.is_failure else self._refused_ids.discard)(packet_id)

    def _subscribed(self, packet_id: int, answers: list[ReasonCode]) -> None:
        with self._subscribing:
            topic_filter, qos = self._filters.pop(packet_id)
        refused = self.refused_filters.copy()  # other threads read it
        if answers[0].is_failure:
            refused[topic_filter], self._retry_s = qos, time.monotonic() + self._retry.wait_s
        else:
            refused.pop(topic_filter, None)
        self.refused_filters = refused

    def _subscribe_again(self) -> None:
        """A refusal may pass: a cluster that has lost a node refuses until it has a new leader."""
        if not self._filters and time.monotonic() >= self._retry_s:
            self._retry.lengthen()
            for topic_filter, qos in self.refused_filters.items():
                self.subscribe(topic_filter, qos)


def _remedy(answer: ReasonCode) -> str:
    if answer == "Client identifier not valid":
        return "Let the broker accept client ids that begin with passby"
    if answer in ("Server unavailable", "Server busy", "Quota exceeded"):
        return "Check the broker's log"
    return "Check the login and its password_file"
