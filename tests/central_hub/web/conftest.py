import itertools

import pytest

from testkit.brokers import Mosquitto
from testkit.pages import chromium, serving

_sites = itertools.count()


@pytest.fixture(scope="module")
def mosquitto():
    with Mosquitto() as broker:
        yield broker


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def serve(tmp_path, mosquitto):
    """Each site gets a new id, so that it meets no status that an earlier one left."""
    return lambda **options: serving(tmp_path, mosquitto, site_id=f"s{next(_sites)}", **options)


@pytest.fixture
def served(serve):
    with serve() as running:
        yield running
