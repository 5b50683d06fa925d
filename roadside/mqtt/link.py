"""The one MQTT connection: it reconnects by itself, and delivers only well-formed messages.

The link promises nothing about delivery; `roadside.mqtt.outbox` does. Each connection gets a fresh
paho client, driven from our own thread, so nothing queues in memory while the broker is away
and no fault inside paho outlives the connection that it broke.
"""

import logging
import queue
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self, TypeVar

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from roadside.errors import UserError
from roadside.messages.message import Message
from roadside.mqtt.credentials import certificate_expiry, read_password, tls_context
from roadside.site.broker import Broker
from roadside.system.backoff import Backoff

MAX_PAYLOAD_BYTES = 256 * 1024
EVERY_SITE = "+"
_MAX_UNCONFIRMED = 2000  # messages that may wait in memory for a slow broker
_INBOX_SIZE = 10_000
_RETRY_S = (0.1, 5.0)  # the first wait before connecting again, and the longest
_STEADY_S = 10.0  # a connection that lasted this long was not closed at once by the broker
_CONNECT_S = 15.0  # a TLS handshake over a poor cellular link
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

    def subscribe(self, client: Client) -> None:
        # At QoS 1, Mosquitto hands over no more retained messages than its queue holds.
        client.subscribe(self.topic, qos=0 if self.kind.RETAINED else 1)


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
        self._broker, self._will, self._keepalive_s = broker, will, keepalive_s
        self.address = f"broker {broker.host}:{broker.port}"
        self._login = broker.username or login
        self._client_id = f"passby:{login}" if will else ""
        self._client: Client | None = None
        self._last_sent: MQTTMessageInfo | None = None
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
        if client := self._client:
            client.disconnect()
        self._thread.join(_CLOSE_S)

    def wait_until_connected(self, timeout_s: float = _CONNECT_S) -> None:
        """For a command that cannot go on without the broker: raise the first failure."""
        deadline = time.monotonic() + timeout_s
        while not self.connected.wait(0.02):
            if self.problem or time.monotonic() > deadline:
                raise self.problem or self._unreachable("does not answer")

    def publish(self, message: Message) -> MQTTMessageInfo | None:
        """Send if connected. The last retained message of each topic goes at each connection."""
        topic, payload = message.topic(self.site_id), message.model_dump_json()
        with self._lock:
            if message.RETAINED:
                self._retained[topic] = payload
            return self.send(topic, payload, message.RETAINED)

    def send(self, topic: str, payload: str, retained: bool) -> MQTTMessageInfo | None:
        client = self._client
        if client is None:
            return None
        receipt = client.publish(topic, payload, qos=1, retain=retained)
        if receipt.rc:
            return None
        self._last_sent = receipt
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
    ) -> Callable[[], None]:
        """Like `subscribe`, but `handle` also gets the site's id: for a link to `EVERY_SITE`."""
        subscription = _Subscription(kind.topic_for(self.site_id, node), kind, handle, retained)
        with self._lock:
            self._subscriptions.append(subscription)
            if self._client:
                subscription.subscribe(self._client)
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
                self._run_connection()
            except Exception as error:
                if str(problem := self._explain(error)) != str(self.problem):
                    log.warning("%s", problem)
                self.problem = problem
            if time.monotonic() - started > _STEADY_S:
                retry.reset()
            self._closing.wait(retry.wait_s)
            retry.lengthen()

    def _run_connection(self) -> None:
        client = self._new_client()
        client.connect(self._broker.host, self._broker.port, self._keepalive_s)
        connection = client.socket()
        assert isinstance(connection, socket.socket)
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if isinstance(connection, ssl.SSLSocket):
                self.certificate_expires = certificate_expiry(self._broker, connection)
            while not client.loop(timeout=1.0):
                if self._closing.is_set():
                    client.disconnect()
        finally:
            self.connected.clear()
            self._client = None
            connection.close()
        if not self._closing.is_set():
            raise self._unreachable("closed the connection")

    def _new_client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False)
        client.connect_timeout = _CONNECT_S
        client.max_inflight_messages_set(0)  # outboxes set the pace
        client.max_queued_messages_set(_MAX_UNCONFIRMED)
        # Files are read for each connection, so a renewed secret needs no restart.
        if self._broker.tls:
            client.tls_set_context(tls_context(self._broker))
        if self._broker.password_file or self._broker.username:
            client.username_pw_set(self._login, read_password(self._broker, self._login))
        if will := self._will:
            client.will_set(will.topic(self.site_id), will.model_dump_json(), 1, will.RETAINED)
        client.on_connect = lambda client, _data, _flags, answer, _: self._accept(client, answer)
        client.on_message = lambda _client, _data, packet: self._receive(packet)
        # With this set, paho leaves all writing to the thread that runs its loop.
        client.on_socket_register_write = lambda *_: None
        return client

    def _accept(self, client: Client, answer: ReasonCode) -> None:
        if answer.is_failure:
            cause = f"refused {self._login!r} ({answer})"
            raise UserError(self.address, cause, "Check the login and its password_file")
        with self._lock:
            self._client = client
            for subscription in {each.topic: each for each in self._subscriptions}.values():
                subscription.subscribe(client)
            for topic, payload in self._retained.items():
                self.send(topic, payload, retained=True)
        self.problem = None
        self.connections += 1
        self.connected.set()
        log.info("connected to %s", self.address)

    def _receive(self, packet: MQTTMessage) -> None:
        topic = packet.topic
        if len(packet.payload) > MAX_PAYLOAD_BYTES:
            return self.drop(topic, "too large")
        for subscription in tuple(self._subscriptions):
            wanted = subscription.retained or not packet.retain
            if not (wanted and packet.payload and topic_matches_sub(subscription.topic, topic)):
                continue
            site_id = topic.split("/")[1]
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
                cause = f"has a certificate that cannot be trusted: {error.verify_message}"
                return UserError(self.address, cause, "Check ca_file, host and this clock")
            case OSError():
                return self._unreachable(error.strerror or str(error))
            case _:
                return self._unreachable(repr(error))

    def _unreachable(self, cause: str) -> UserError:
        return UserError(self.address, cause, "Check that it runs, and its host, port and tls")
