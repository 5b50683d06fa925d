import pytest

# How long a daemon rests between rounds. The rounds themselves are unchanged.
PAUSES = [
    "central_hub.daemon._FUSE_S",
    "central_hub.daemon._DRAIN_S",
    "central_hub.intake._GATHER_S",
    "central_hub.post._IDLE_S",
    "central_hub.status._LOOK_S",
    "central_hub.centre.collector._GATHER_S",
    "central_hub.duties.counts._EVERY_S",
    "edge_node.courier._ROUND_S",
    "central_hub.duties.congestion._CHECK_S",
    "central_hub.duties.teaching._POLL_S",
]


@pytest.fixture
def hurried(monkeypatch):
    for pause in PAUSES:
        monkeypatch.setattr(pause, 0.05)
