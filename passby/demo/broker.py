"""An MQTT broker inside this process. For the demo only: it has no logins and no disk."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from threading import Thread

from amqtt.broker import Broker

_CONFIG = {
    "listeners": {"default": {"type": "external"}},  # we open the socket, to get a free port
    "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
}


class _Subscriptions(dict[str, object]):
    """amqtt awaits in a loop over these for a new client, and drops it if another subscribes."""

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.keys()))


async def _started_broker() -> Broker:
    broker = Broker(_CONFIG)  # binds itself to the running loop
    broker._subscriptions = _Subscriptions()
    await broker.start()
    return broker


@contextmanager
def embedded_broker() -> Iterator[int]:
    """Yields its port on 127.0.0.1."""
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)  # it warns about every client that leaves
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        broker = runner.run(_started_broker())
        accept = partial(broker.stream_connected, listener_name="default")
        server = runner.run(asyncio.start_server(accept, "127.0.0.1", 0))
        thread = Thread(target=loop.run_forever, name="broker", daemon=True)
        thread.start()
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
            runner.run(broker.shutdown())
