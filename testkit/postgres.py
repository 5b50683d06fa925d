"""A real PostgreSQL on a free loopback port, with its data in a scratch folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from testkit.brokers import free_port, wait_until


def _program(name):
    """Debian keeps them off the path, in a folder for each version."""
    found = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    return max(found, key=lambda path: float(path.parts[-3]), default=shutil.which(name) or name)


class Postgres:
    """A context manager. It has PostgreSQL's default settings but for `settings`."""

    def __init__(self, **settings):
        self.port, self.process = free_port(), None
        self._settings = {"port": self.port, "listen_addresses": "127.0.0.1"} | settings
        self._numbers = itertools.count()

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="postgres-")
        self.folder = Path(self._folder.name)
        self._options = {"cwd": self.folder}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._options["user"] = "nobody"
        options = "--pgdata=data", "--username=passby", "--auth=trust", "--encoding=UTF8"
        command = _program("initdb"), *options, "--no-locale", "--no-sync"
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._options)
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        self._folder.cleanup()

    def start(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        command = [_program("postgres"), "-D", "data", "-k", "", *settings]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, **self._options)
        wait_until(self._is_running, 300)

    def restart_without(self, setting):
        """Cleanly, which keeps the rows of unlogged tables."""
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        del self._settings[setting]
        self.start()

    def kill(self):
        """Every process at once, as in a crash."""
        pid = self.process.pid
        self.process.send_signal(signal.SIGSTOP)
        children = self.children()
        for each in (*children, pid):
            with suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: not any(map(_is_alive, children)))

    def children(self):
        command = ["ps", "-o", "pid=", "--ppid", str(self.process.pid)]
        return list(map(int, subprocess.run(command, capture_output=True).stdout.split()))

    def url(self, name="postgres"):
        return f"postgresql://passby@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The URL of an empty one."""
        name = f"centre{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _is_running(self):
        log = (self.folder / "log").read_text()
        assert self.process.poll() is None, log
        return "ready to accept connections" in log


def _is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
