import os
import subprocess

import pytest
from hypothesis import settings

from testkit.harness import DATA, PASSBY

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

# A long file that started last would run on alone. Those that mostly wait go beside the first.
STARTED_FIRST = [
    "tests/passby/demo/test_tally_page.py",
    "tests/central_hub/web/test_live_states.py",
    "tests/central_hub/web/test_live_page.py",
    "tests/edge_node/capture/test_serial_port.py",
    "tests/passby/test_teaching.py",
    "tests/passby/demo/test_demo.py",
    "tests/test_manual.py",
]
# How long a daemon rests between rounds. The rounds themselves are unchanged.
PAUSES = [
    "central_hub.workers.counting._FUSE_S",
    "central_hub.workers.counting._DRAIN_S",
    "central_hub.intake.receiver._GATHER_S",
    "central_hub.delivery.publishing._IDLE_S",
    "central_hub.delivery.status._LOOK_S",
    "central_hub.centre.collector._GATHER_S",
    "central_hub.workers.counts._EVERY_S",
    "central_hub.workers.queues._EVERY_S",
    "edge_node.delivery.vote_sender._POLL_S",
    "central_hub.workers.congestion._CHECK_S",
    "central_hub.workers.teaching._POLL_S",
]


def pytest_collection_modifyitems(items):
    places = {file: place for place, file in enumerate(STARTED_FIRST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))


@pytest.fixture
def hurried(monkeypatch):
    for pause in PAUSES:
        monkeypatch.setattr(pause, 0.05)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"no real data in {DATA}; set PASSBY_DATA")
    return DATA


@pytest.fixture(scope="session")
def postgres():
    from testkit.postgres import Postgres

    with Postgres(fsync="off", shared_buffers="16MB") as server:
        yield server


@pytest.fixture(scope="session")
def passby():
    """Run the program as a user does, and insist on success unless `check=False`."""

    def run(*arguments, check=True, **options):
        command = [*PASSBY, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
