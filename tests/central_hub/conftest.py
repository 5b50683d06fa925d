import pytest

# How long a daemon rests between rounds. The rounds themselves are unchanged.
PAUSES = [
    "central_hub.workers.counting._FUSE_S",
    "central_hub.workers.counting._DRAIN_S",
    "central_hub.intake.receiver._GATHER_S",
    "central_hub.delivery.publishing._IDLE_S",
    "central_hub.delivery.status._LOOK_S",
    "central_hub.centre.collector._GATHER_S",
    "central_hub.workers.counts._EVERY_S",
    "edge_node.delivery.vote_sender._POLL_S",
    "central_hub.workers.congestion._CHECK_S",
    "central_hub.workers.teaching._POLL_S",
]


@pytest.fixture
def hurried(monkeypatch):
    for pause in PAUSES:
        monkeypatch.setattr(pause, 0.05)
