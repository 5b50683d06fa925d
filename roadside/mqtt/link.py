"""The one MQTT connection: it reconnects by itself, and delivers only well-formed messages.

The link promises nothing about delivery; `roadside.mqtt.outbox` does. Each connection gets a fresh
paho client, driven from our own thread, so nothing queues in memory while the broker is away
and no fault inside paho outlives the connection that it broke.
"""

import logging
import queue
import re
import secrets
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self, TypeVar

from paho.mqtt.client import MQTTMessage
from paho.mqtt.enums import MQTTProtocolVersion

from roadside.errors import UserError
from roadside.messages.message import Message
from roadside.mqtt.connection import CONNECT_S, MQTT_3, MQTT_5, BrokerLimits, Connection, Receipt
from roadside.mqtt.credentials import explain_distrust
from roadside.site.broker import Broker, Uplink
from roadside.system.backoff import Backoff

MAX_PAYLOAD_BYTES = 256 * 1024
EVERY_SITE = "+"
_INBOX_SIZE = 10_000
_RETRY_S = (0.1, 5.0)  # the first wait before connecting again, and the longest
_STEADY_S = 10.0  # a connection that lasted this long was not closed at once by the broker
_CLOSE_S = 2.0

M = TypeVar("M", bound=Message)
log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a command that keeps no log reports `problem` itself


@dataclass(frozen=True, eq=False)
class _Subscription:
    topic: str
    kind: type[Message]
    handle: Callable[[str, Any], None]
    retained: bool
    qos: int
    is_wanted: Callable[[str], bool] | None  # of a site's id
    pattern: re.Pattern[str]  # paho's own matching costs as much as parsing the message


class Link:
    """Use as a context manager. Every method may be called from any thread.

    A daemon gives its `will`, which the broker publishes if the daemon dies and the link
    publishes on leaving. A link with no will never disconnects the daemon's own link.
    """

    def __init__(
        self,
        broker: Broker,
        site_id: str,
        login: str,
        will: Message | None = None,
        keepalive_s: int = 15,
    ) -> None:
        self.site_id = site_id
        self.connected = threading.Event()
        self.connections = 0  # rises with each new connection
        self.dropped = 0  # malformed, oversized or foreign messages
        self.problem: UserError | None = None  # why the last attempt to connect failed
        self.certificate_expires: datetime | None = None
        self.limits = BrokerLimits()
        self._broker, self._will, self._keepalive_s = broker, will, keepalive_s
        self.address = broker.address
        self._login = broker.username or login
        # Every broker must accept 23 letters and digits, and some refuse an empty id.
        self._client_id = f"passby:{login}" if will else f"passby{secrets.token_hex(8)}"
        # Nobody confirms an uplink's messages, so it needs MQTT 5 to learn of a refusal. Others
        # try that only if 3.1.1 fails, since paho takes longer to receive with it.
        is_uplink = will and isinstance(broker, Uplink)
        self._protocols = (MQTT_5, MQTT_3) if is_uplink else (MQTT_3, MQTT_5)
        self._connection: Connection | None = None
        self._last_sent: Receipt | None = None
        self._subscriptions: list[_Subscription] = []
        self._retained: dict[str, str] = {}
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._reconnect_loop, name="link", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._will:
            self.publish(self._will)
        if self._last_sent and self.connected.is_set():
            # Closing with answers unread resets the connection, and the broker loses the rest.
            self._last_sent.wait_for_publish(_CLOSE_S)
        self._closing.set()
        if connection := self._connection:
            connection.close()
        self._thread.join(_CLOSE_S)

    @property
    def refusal(self) -> UserError | None:
        """What the broker's access list denies on this connection."""
        if not (connection := self._connection):
            return None
        denied = {"publish on": connection.refused_topics(), "read": connection.refused_filters}
        for action, topics in denied.items():
            if topics:
                cause = f"does not let {self._login!r} {action} {', '.join(sorted(topics)[:5])}"
                return UserError(self.address, cause, "Allow that in the broker's access list")
        return None

    def leave_with(self, message: Message) -> None:
        """Publish this on leaving, in place of the will."""
        self._will = message

    def wait_until_connected(self, timeout_s: float = CONNECT_S) -> None:
        """For a command that cannot go on without the broker: raise the first failure."""
        deadline = time.monotonic() + timeout_s
        while not self.connected.wait(0.02):
            if self.problem or time.monotonic() > deadline:
                raise self.problem or self._unreachable("does not answer")

    def publish(self, message: Message) -> Receipt | None:
        """Send if connected. The last retained message of each topic goes at each connection."""
        topic, payload = message.topic(self.site_id), message.model_dump_json()
        with self._lock:
            if message.RETAINED:
                self._retained[topic] = payload
            return self.send(topic, payload, message.RETAINED)

    def send(self, topic: str, payload: str, retained: bool) -> Receipt | None:
        connection = self._connection
        receipt = connection.send(topic, payload, retained) if connection else None
        self._last_sent = receipt or self._last_sent
        return receipt

    def subscribe(
        self, kind: type[M], handle: Callable[[M], None], node: str = "+", retained: bool = True
    ) -> Callable[[], None]:
        """Call `handle` on the link's thread, so keep it quick. Returns a function that cancels.

        With `retained=False`, what the broker kept from earlier is left out.
        """
        return self.subscribe_sites(kind, lambda _, message: handle(message), node, retained)

    def subscribe_sites(
        self,
        kind: type[M],
        handle: Callable[[str, M], None],
        node: str = "+",
        retained: bool = True,
        qos: int = 1,
        is_wanted: Callable[[str], bool] | None = None,
    ) -> Callable[[], None]:
        """Like `subscribe`, but `handle` also gets the site's id: for a link to `EVERY_SITE`.

        The messages of a site for which `is_wanted` is false are not even parsed.
        """
        topic = kind.topic_for(self.site_id, node)
        pattern = re.compile("[^/]*".join(map(re.escape, topic.split("+"))))
        # At QoS 1, Mosquitto hands over no more retained messages than its queue holds.
        qos = 0 if kind.RETAINED else qos
        subscription = _Subscription(topic, kind, handle, retained, qos, is_wanted, pattern)
        with self._lock:
            self._subscriptions.append(subscription)
            if connection := self._connection:
                connection.subscribe(topic, qos)
        return lambda: self._subscriptions.remove(subscription)

    @contextmanager
    def inbox(self, kind: type[M], node: str = "+") -> Iterator["queue.Queue[M]"]:
        """Messages for a thread that takes them in its own time."""
        messages: queue.Queue[M] = queue.Queue(_INBOX_SIZE)
        cancel = self.subscribe(kind, messages.put_nowait, node)
        try:
            yield messages
        finally:
            cancel()

    def drop(self, topic: str, why: str) -> None:
        self.dropped += 1
        if self.dropped.bit_count() == 1:  # ever more rarely, so that a flood cannot fill the log
            log.warning("dropped a message on %r: %s (%d so far)", topic[:200], why, self.dropped)

    def _reconnect_loop(self) -> None:
        retry = Backoff(*_RETRY_S)
        while not self._closing.is_set():
            started = time.monotonic()
            try:
                self._connect()
            except Exception as error:
                if str(problem := self._explain(error)) != str(self.problem):
                    log.warning("%s", problem)
                self.problem = problem
            if time.monotonic() - started > _STEADY_S:
                retry.reset()
            self._closing.wait(retry.wait_s)
            retry.lengthen()

    def _connect(self) -> None:
        """Try each protocol, and once more if the broker names a limit that we must keep to."""
        self.limits = BrokerLimits()  # the broker may have been set up anew
        known = None
        while known != self.limits:
            known = replace(self.limits)
            for protocol in self._protocols:
                was_accepted = self._run_connection(protocol)
                if self._closing.is_set():
                    return
                if was_accepted:
                    raise self._unreachable("closed the connection")
                if known != self.limits:
                    break
        remedy = "Check its port and tls, and whether it asks for a client certificate (cert_file)"
        raise UserError(self.address, "closed the connection without an answer", remedy)

    def _run_connection(self, protocol: MQTTProtocolVersion) -> bool:
        connection = Connection(self._broker, self._login, self._client_id, protocol, self.limits)
        if will := self._will:
            connection.set_will(will.topic(self.site_id), will.model_dump_json(), will.RETAINED)
        try:
            connection.run(
                self._keepalive_s, lambda: self._accept(connection), self._receive, self._closing
            )
        finally:
            self.connected.clear()
            self._connection = None
        return connection.is_accepted

    def _accept(self, connection: Connection) -> None:
        with self._lock:
            self._connection = connection
            for topic, qos in {each.topic: each.qos for each in self._subscriptions}.items():
                connection.subscribe(topic, qos)
            for topic, payload in self._retained.items():
                self.send(topic, payload, retained=True)
        self.problem, self.certificate_expires = None, connection.certificate_expires
        self.connections += 1
        self.connected.set()
        log.info("connected to %s", self.address)
        if not self.limits.retains:
            log.warning("%s keeps no retained messages, so none is sent as one", self.address)

    def _receive(self, packet: MQTTMessage) -> None:
        topic = packet.topic
        if len(packet.payload) > MAX_PAYLOAD_BYTES:
            return self.drop(topic, "too large")
        for subscription in tuple(self._subscriptions):
            wanted = subscription.retained or not packet.retain
            if not (wanted and packet.payload and subscription.pattern.fullmatch(topic)):
                continue
            site_id = topic.split("/")[1]
            if subscription.is_wanted and not subscription.is_wanted(site_id):
                continue
            try:
                message = subscription.kind.model_validate_json(packet.payload)
            except (ValueError, OverflowError):
                return self.drop(topic, f"not a version 1 {subscription.kind.__name__}")
            if message.topic(site_id) != topic:
                return self.drop(topic, "it names another node than its topic")
            try:
                subscription.handle(site_id, message)
            except Exception as error:
                self.drop(topic, repr(error))
        return None

    def _explain(self, error: Exception) -> UserError:
        match error:
            case UserError():
                return error
            case ssl.SSLCertVerificationError():
                return explain_distrust(self._broker, error)
            case OSError():
                return self._unreachable(error.strerror or str(error))
            case _:
                return self._unreachable(repr(error))

    def _unreachable(self, cause: str) -> UserError:
        return UserError(self.address, cause, "Check that it runs, and its host, port and tls")
