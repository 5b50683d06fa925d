"""Time counts as observed only if fusion could have found a vehicle in it."""

from contextlib import closing

import pytest

from central_hub.fusion import fuse
from central_hub.store.database import open_store
from central_hub.store.listening import add_listening
from central_hub.store.traffic import read_traffic
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from testkit.made_votes import MadeVehicle, make_votes, site_at
from tests.inputs.camera_nodes import with_cameras


@pytest.mark.parametrize(
    ("positions_m", "working"),
    [
        ([0], ["n1"]),
        ([0, 15], ["n2"]),
        ([0, 15, 30], ["n2"]),
        ([0, 0, 0], ["n1", "n2"]),
        ([0, 0, 30, 30], ["n1", "n2"]),
        ([0, 0, 30, 30], ["n1", "n4"]),
        (range(0, 120, 15), ["n5"]),
        ([0, 15], []),
    ],
)
def test_observed_time_is_when_fusion_counts(tmp_path, positions_m, working):
    heard = site_at(positions_m, state_dir=tmp_path)
    votes = make_votes(heard, [MadeVehicle(at_s, 50, "forward") for at_s in range(10, 100, 10)])
    site = with_cameras(heard, [5, 10])
    listening = {node: [(0, 100)] for node in working}
    vehicles = fuse(site, [vote for vote in votes if vote.node in working], listening)
    assert len(vehicles) == (9 if working else 0)
    with closing(open_store(site)) as db:
        intervals = (
            Listening(id="a", span="a", node=n, time=utc(0), duration_s=100) for n in working
        )
        add_listening(db, intervals)
        assert read_traffic(db, site, 0, 100).observed.tolist() == ([[0, 100]] if working else [])
