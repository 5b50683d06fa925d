import os

import pytest

from edge_node.camera.grading import GradeHistory, Motion, Smoother, jam_labels
from edge_node.camera.model import CongestionPrediction
from edge_node.camera.monitor import CameraMonitor
from roadside.errors import UserError
from roadside.messages.congestion import Grade
from roadside.site.camera import Camera
from tests.inputs.drawn_stills import encoded, road

SEEN = {
    "f": CongestionPrediction("free", {"free": 0.9, "jam": 0.1}),
    "j": CongestionPrediction("jam", {"free": 0.05, "jam": 0.95}),
    "u": CongestionPrediction("unknown", {}, "black"),
}


@pytest.mark.parametrize(
    ("stills", "levels"),
    [("fffjjfff", "ffffffff"), ("ffffffjjjj", "ffffffffjj"), ("ujjujuuf", "ujjjjjuf")],
)
def test_a_platoon_or_one_bad_still_does_not_change_the_level(stills, levels):
    smoother = Smoother(["jam"])
    assert "".join(smoother.push(SEEN[still]).level[0] for still in stills) == levels


def test_congestion_is_unknown_if_no_label_means_a_jam():
    assert Smoother([]).push(SEEN["j"]) == Grade(level="jam", congested=None)


def test_usual_names_mean_a_jam_unless_others_are_given():
    jams = ["heavy", "High", "jam", "very_congested", "Traffic Jam", "stop-and-go", "4_congested"]
    others = ["very_free", "medium", "not congested", "uncongested", "low congestion", "3"]
    assert jam_labels(jams + others) == jams
    assert jam_labels(jams + others, ["3", "Medium"]) == ["medium", "3"]
    with pytest.raises(UserError, match="no level 'stau'"):
        jam_labels(jams, ["stau"])


def test_a_ticking_clock_does_not_hide_a_frozen_picture():
    motion, ticked = Motion(0), road(4)
    ticked[:12, :100] = 255
    stills = road(4), ticked, road(4, seed=1)
    assert [motion.unchanged_for_s(still, 10 * at) for at, still in enumerate(stills)] == [0, 10, 0]


def test_a_stale_file_is_frozen_from_the_start_until_it_changes(model_path, tmp_path):
    (file := tmp_path / "now.jpg").write_bytes(encoded(road(4, 20)))
    os.utime(file, (0, 0))
    monitor = CameraMonitor(Camera(file=file, model=model_path))
    assert "frozen" in monitor.classify_snapshot().problem
    file.write_bytes(encoded(road(4, 21)))
    assert monitor.classify_snapshot().label == "free"


def test_the_grade_history_covers_a_long_run_but_not_a_sleep():
    history = GradeHistory(longest_gap_s=60)
    for now_s in [*range(0, 8001, 10), 9000, 9010]:
        latest = history.push(Grade(level="free"), now_s)
    assert [spell.duration_s for spell in latest] == [3540, 3540, 920, 10]
    assert [spell.began_ago_s for spell in latest] == [9010, 5470, 1930, 10]
