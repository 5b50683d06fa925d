import pytest

from testkit.brokers import Mosquitto


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """The address of an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "centre.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def broker(hurried, monkeypatch):
    monkeypatch.setattr("central_hub.centre.collector._RENEW_S", 0.1)
    monkeypatch.setattr("central_hub.centre.catch_up._ASK_S", (0.3, 900))
    with Mosquitto() as mosquitto:
        yield mosquitto
