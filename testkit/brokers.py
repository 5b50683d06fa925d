"""A real Mosquitto on a free loopback port, and ways to watch it."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from roadside.mqtt.link import Link
from roadside.site.broker import Broker

MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=60.0):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout_s} s"
        time.sleep(0.02)
    return value


class Mosquitto:
    """A context manager. It has Mosquitto's default settings but for the `settings` lines."""

    def __init__(self, settings="allow_anonymous true"):
        self.port = free_port()
        self.broker = Broker(port=self.port)
        self.toml = f'host = "127.0.0.1"\nport = {self.port}\n'
        self.process = None
        self._folder = tempfile.TemporaryDirectory(prefix="mosquitto-")
        self._config = Path(self._folder.name, "mosquitto.conf")
        # Started as root, Mosquitto would become a user who cannot read the test's files.
        self._config.write_text(f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self.log = Path(self._folder.name, "log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=log)
        wait_until(self._is_running)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def link(self, site_id):
        """A connected link."""
        with Link(self.broker, site_id, "test") as link:
            link.wait_until_connected(60)
            yield link

    @contextmanager
    def collect(self, site_id, kind):
        """A list that grows with each message of a kind published from now on, or retained."""
        messages = []
        with self.link(site_id) as link:
            link.subscribe(kind, messages.append)
            # A broker takes packets in order, so once it has this one the subscription stands.
            link.send("test/ready", "", False).wait_for_publish(60)
            yield messages

    def _is_running(self):
        assert self.process.poll() is None, self.log.read_text()
        return " running" in self.log.read_text()
