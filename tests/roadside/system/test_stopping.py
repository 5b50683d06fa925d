import os
import random
import signal
import subprocess
import sys
import time

import pytest

from roadside.system.stopping import SIGNALS
from testkit.brokers import wait_until
from testkit.harness import PASSBY
from testkit.signals import processes_of, signalled

PROGRAM = """
import os, tempfile, threading, time
from pathlib import Path
from roadside.system import cores, stopping
cores.usable_cores = lambda: 2

def work(_=None):
    Path("ready").touch()
    time.sleep(600)

class Finalised:
    __del__ = work

def command():
    with tempfile.TemporaryDirectory(prefix="draft"):
        {}

stopping.run_stoppable(command)
"""


def program(body):
    return [sys.executable, "-c", PROGRAM.format(body.replace("\n", "\n        "))]


def stopped(body, folder, seed=0):
    def wait(_):
        wait_until((folder / "ready").exists)

    return signalled(program(body), folder, wait, random.Random(seed))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "body",
    [
        "list(cores.on_all_cores(work, range(4)))",
        "list(cores.chain_on_all_cores(work, range(4), 1))",
        "Finalised()\nwork()",
        "try: work()\nfinally: threading.Lock().release()",
    ],
    ids=["pool", "chain", "in a finaliser", "turned into another error"],
)
def test_an_interrupted_command_cleans_up_and_dies_of_the_signal(tmp_path, body, seed):
    ending = stopped(body, tmp_path, seed)
    assert -ending.status in SIGNALS
    assert (ending.stderr, ending.processes_left) == ("", [])
    assert not list(tmp_path.glob("draft*"))


@pytest.mark.parametrize("seed", range(6))
def test_a_service_ends_by_itself_however_many_signals_come(tmp_path, seed):
    body = "stop = stopping.stop_event()\nPath('ready').touch()\nstop.wait()\ntime.sleep(0.1)"
    ending = stopped(body, tmp_path, seed)
    assert (ending.status, ending.stderr) == (0, "")


def test_a_service_that_hangs_is_ended_with_its_workers(tmp_path):
    body = "stopping.stop_event(0.2)\nlist(cores.on_all_cores(work, range(4)))"
    ending = stopped(body, tmp_path, seed=1)
    assert (ending.status - 128 in SIGNALS, ending.stderr) == (True, "")


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    command = program("list(cores.on_all_cores(work, range(4)))")
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as process:
        wait_until((tmp_path / "ready").exists)
        process.kill()
    wait_until(lambda: not processes_of(process.pid))


def test_a_browser_that_the_command_opened_stays_open(tmp_path):
    browser = "'sh', '-c', 'until [ -e stopped ]; do sleep 0.02; done; touch open'"
    stopped(
        f"import webbrowser\nwebbrowser.BackgroundBrowser([{browser}]).open('')\nwork()", tmp_path
    )
    (tmp_path / "stopped").touch()
    wait_until((tmp_path / "open").exists, 10)


def test_nohup_is_respected(tmp_path):
    with subprocess.Popen(["nohup", *program("work()")], cwd=tmp_path) as process:
        wait_until((tmp_path / "ready").exists)
        os.kill(process.pid, signal.SIGHUP)
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("command", ["demo", "simulate road --minutes 60"])
def test_signals_at_a_random_moment_leave_no_traceback_and_no_process(tmp_path, command, seed):
    chance = random.Random(f"{command} {seed}")
    moment_s = chance.uniform(0, 0.1 * 4**seed)  # from the first imports to the work itself
    ending = signalled(
        [*PASSBY, *command.split()], tmp_path, lambda _: time.sleep(moment_s), chance
    )
    assert ending.status == 0 or -ending.status in SIGNALS or ending.status - 128 in SIGNALS
    assert (ending.processes_left, "Traceback" in ending.stderr) == ([], False)
