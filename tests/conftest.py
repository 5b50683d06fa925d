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
