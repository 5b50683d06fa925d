import gc
import os
import signal
from functools import partial

import pytest

from roadside.errors import UserError
from roadside.system import cores


@pytest.mark.parametrize("chained", [False, True])
def test_a_worker_leaves_its_parent_s_garbage_alone(monkeypatch, request, chained):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    request.addfinalizer(gc.enable)
    gc.disable()
    collected.clear()
    Garbage()
    if chained:
        assert list(cores.chain_on_all_cores(collect, [1, 2], ahead=1)) == [0, 0]
    else:
        assert list(cores.on_all_cores(collect, [1, 2])) == [[0], [0]]
    assert collect(0) == [1]


@pytest.mark.parametrize("run", [cores.on_all_cores, partial(cores.chain_on_all_cores, ahead=1)])
def test_a_killed_worker_is_an_error_with_a_remedy(monkeypatch, run):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)
    with pytest.raises(UserError, match=r"a worker process: was killed.* Free some memory"):
        list(run(die, [1, 2]))


def die(job):
    os.kill(os.getpid(), signal.SIGKILL)


collected = []


class Garbage:
    def __init__(self):
        self.cycle = self

    def __del__(self):
        collected.append(True)


def collect(job):
    gc.collect()
    return [len(collected)]
