"""Three nats-servers that speak MQTT as one cluster, behind a load balancer on a loopback port."""

import asyncio
import itertools
import shutil
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from roadside.site.broker import Broker
from testkit.brokers import free_port, wait_until
from testkit.hubs import Process

NATS = shutil.which("nats-server") or "/usr/sbin/nats-server"


class NatsCluster:
    """A context manager. Each new connection goes to the next node that answers."""

    def __enter__(self):
        self._stack = ExitStack()
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="nats-")))
        self._ports, routes = ([free_port() for _ in range(3)] for _ in range(2))
        self._turns, self.nodes = itertools.count(), []
        for number, (port, route) in enumerate(zip(self._ports, routes, strict=True)):
            config = folder / f"{number}.conf"
            config.write_text(
                f'server_name: n{number}\nlisten: "127.0.0.1:{free_port()}"\n'
                f'log_file: "{folder}/{number}.log"\n'
                f'jetstream {{ store_dir: "{folder}/{number}" }}\n'
                f'mqtt {{ listen: "127.0.0.1:{port}", stream_replicas: 3 }}\n'
                f'cluster {{ name: centre, listen: "127.0.0.1:{route}",'
                f" routes: {[f'nats://127.0.0.1:{each}' for each in routes if each != route]} }}\n"
            )
            node = Process(NATS, "-c", config, stderr=subprocess.DEVNULL)
            self.nodes.append(self._stack.enter_context(node))
        wait_until(
            lambda: any("metadata leader" in f.read_text() for f in folder.glob("*.log")), 300
        )
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._balance, "127.0.0.1", 0))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        self._stack.callback(loop.call_soon_threadsafe, server.close)
        self.port = server.sockets[0].getsockname()[1]
        self.broker = Broker(port=self.port)
        return self

    def __exit__(self, *_):
        self._stack.close()

    async def _balance(self, reader, writer):
        for _ in self._ports:
            with suppress(OSError):
                port = self._ports[next(self._turns) % len(self._ports)]
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))
                break
        writer.close()


async def _pump(reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(1 << 16):
            writer.write(chunk)
            await writer.drain()
    writer.close()
