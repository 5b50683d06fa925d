import json

import pytest

from central_hub.store.database import open_store
from central_hub.store.votes import add_votes
from passby.checks.installation.inspection import inspect_site
from passby.checks.site import check_traffic
from passby.simulator import Simulation, Traffic
from passby.simulator.road import row_of_posts
from passby.simulator.writing import write_simulation
from testkit.made_votes import make_traffic, make_votes, site_at
from testkit.vote_faults import with_clock_offset, with_gain_change, with_swapped_boards
from tests.inputs.camera_nodes import with_cameras

SITE = site_at()
VOTES = make_votes(SITE, make_traffic(600, 500, seed=1))


def named(site, votes):
    return [(mistake.kind, *mistake.nodes) for mistake in inspect_site(site, votes).mistakes]


def test_a_healthy_site_has_no_mistakes():
    assert named(SITE, VOTES) == []


@pytest.mark.parametrize("pair", [("n1", "n2"), ("n3", "n7")])
def test_swapped_boards_are_named(pair):
    assert named(SITE, with_swapped_boards(VOTES, *pair)) == [("swapped", *pair)]


def test_a_wrong_position_is_named_with_the_right_one():
    [mistake] = inspect_site(site_at([0, 15, 30, 50, 60, 75, 90, 105]), VOTES).mistakes
    assert mistake.detail == "n4 hears traffic at position 45 m, not at 50 m"


def test_a_wrong_clock_is_not_taken_for_a_wrong_position():
    assert named(SITE, with_clock_offset(VOTES, "n4", 0.4)) == [("clock", "n4")]


@pytest.mark.parametrize(("gain_db", "from_s"), [(10, 0), (-10, 300)])
def test_a_changed_gain_is_named(gain_db, from_s):
    assert named(SITE, with_gain_change(VOTES, "n5", gain_db, from_s)) == [("gain", "n5")]


def test_a_silent_node_is_named():
    assert named(SITE, [vote for vote in VOTES if vote.node != "n6"]) == [("unheard", "n6")]


@pytest.mark.parametrize(
    ("positions_m", "seconds", "silent"),
    [([0, 15], 600, ["n2"]), ([0, 15, 30], 600, ["n1", "n3"]), (range(0, 120, 15), 220, ["n6"])],
)
def test_silent_nodes_are_named_on_small_sites_and_in_little_traffic(positions_m, seconds, silent):
    site = site_at(positions_m)
    votes = make_votes(site, make_traffic(seconds, 500, seed=1))
    assert named(site, votes) == []
    votes = [vote for vote in votes if vote.node not in silent]
    assert named(site, votes) == [("unheard", node) for node in silent]


def test_a_node_with_only_a_camera_is_not_expected_to_hear():
    assert named(with_cameras(SITE, [50]), VOTES) == []


def test_a_lone_recorded_node_is_checked_with_no_broker(tmp_path, passby):
    write_simulation(Simulation(30, 1, Traffic(800), row_of_posts(1)), tmp_path)
    [recording] = tmp_path.rglob("n1*")
    site_file = tmp_path / "lone.toml"
    site_file.write_text(f'id = "s"\n[[nodes]]\nid = "n1"\nmicrophone.file = "{recording}"')
    rows = map(json.loads, passby("check", site_file, "--json").stdout.splitlines())
    assert [row["check"] for row in rows] == ["site file", "traffic"]


def test_the_check_reads_the_store_and_waits_for_enough_vehicles(tmp_path):
    site = site_at(state_dir=tmp_path)
    assert [one.result for one in check_traffic(site, recorded=False)] == ["warning"]
    add_votes(open_store(site), with_swapped_boards(VOTES, "n2", "n3"))
    [result] = check_traffic(site, recorded=False)
    assert (result.check, result.result) == ("swapped", "failed")


def test_the_command_checks_recordings(tmp_path, passby):
    site_file = write_simulation(Simulation(260, 1, Traffic(800), row_of_posts(5)), tmp_path)
    site_file.write_text(site_file.read_text().replace("position_m = 30.0", "position_m = 35.0"))
    run = passby("check", site_file, "--json", check=False)
    assert run.returncode == 1
    assert "n3 hears traffic at position 30 m" in json.loads(run.stdout.splitlines()[-1])["detail"]
