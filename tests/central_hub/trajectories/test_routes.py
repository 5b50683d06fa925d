import json

import numpy as np
import pytest

from central_hub.trajectories.model import RouteModel
from central_hub.trajectories.reading import read_tracks
from central_hub.trajectories.training import train_routes
from roadside.errors import UserError

# The lanes lie on parallel lines, and `west` is `near` driven backwards.
ROUTES = {
    "near": [(0, 100), (300, 100)],
    "middle": [(0, 112), (300, 112)],
    "far": [(0, 124), (300, 124)],
    "west": [(300, 100), (0, 100)],
    "turn $": [(0, 124), (150, 124), (150, 280)],
}


def drive(corners, random, frames=None):
    """With gaps, jitter, and a start and an end that vary."""
    frames = frames or random.integers(25, 50)
    kept = np.flatnonzero((random.random(frames) > 0.2) | (np.arange(frames) % (frames - 1) == 0))
    gone = np.linspace(random.uniform(0, 0.05), random.uniform(0.95, 1), frames)[kept]
    at = np.linspace(0, 1, len(corners))
    points = np.column_stack([np.interp(gone, at, axis) for axis in np.transpose(corners)])
    return kept, points + random.normal(0, 1, 2) + random.normal(0, 0.3, points.shape)


def traffic(seed, each=30, routes=ROUTES):
    random = np.random.default_rng(seed)
    return [(label, *drive(ROUTES[label], random)) for label in routes for _ in range(each)]


def write(path, tracks, row="{track},{frame},{x},{y},{label}", header="track,frame,x,y,label"):
    lines = [
        row.format(track=track, frame=frame, x=x, y=y, label=label, left=x - 8, top=y - 5)
        for track, (label, frames, points) in enumerate(tracks)
        for frame, (x, y) in zip(frames, points, strict=True)
    ]
    path.write_text("\n".join([header, *lines]))
    return path


@pytest.fixture
def read(tmp_path):
    return lambda tracks, **form: read_tracks(write(tmp_path / "tracks.csv", tracks, **form))


@pytest.mark.parametrize(
    "options", [{}, {"nonzeros": 3}, {"solver": "reweighted"}, {"solver": "l1"}, {"solver": "l2"}]
)
def test_parallel_and_opposite_lanes_are_told_apart(read, options):
    tracks = read(traffic(2, each=10))
    predictions = train_routes(read(traffic(1)), **options).model.classify(tracks)
    assert [each.label for each in predictions] == tracks.labels
    assert sum(each.abnormal for each in predictions) <= 4


def test_a_withheld_lane_between_two_known_ones_is_flagged(read):
    model = train_routes(read(traffic(1, routes=["near", "far"]))).model
    assert {v.reason for v in model.classify(read(traffic(2, routes=["middle"])))} == {"route"}


def test_a_track_that_keeps_its_lane_but_ends_early_is_flagged(read):
    model, random = train_routes(read(traffic(1))).model, np.random.default_rng(4)
    short = read([("", *drive([(0, 100), (255, 100)], random)) for _ in range(10)])
    assert {(each.label, each.reason) for each in model.classify(short)} == {("near", "route")}


def test_swerving_and_crawling_are_flagged_even_in_the_training_file(read):
    random = np.random.default_rng(3)
    swerving = "", *drive([(x, 100 + 6 * (-1) ** x) for x in range(0, 301, 15)], random, 60)
    crawling = "", *drive(ROUTES["near"], random, frames=400)
    astray = "", *drive([(0, 160), (300, 160)], random)
    tracks = read([swerving, crawling, astray, *[("", *each[1:]) for each in traffic(1)]])
    predictions = train_routes(tracks).model.classify(tracks)
    assert [each.reason for each in predictions[:3]] == ["wander", "pace", "route"]


@pytest.mark.parametrize("route_count", [None, 5])
def test_routes_are_found_without_labels(read, route_count):
    unlabelled = read(traffic(1), row="{track},{frame},{x},{y}", header="track,frame,x,y")
    model, tracks = train_routes(unlabelled, route_count=route_count).model, read(traffic(2))
    pairs = set(zip(tracks.labels, (v.label for v in model.classify(tracks)), strict=True))
    assert len(pairs) == len(model.routes) == len(ROUTES)


def test_pixels_and_map_metres_give_the_same_predictions(read):
    def scores(scale, shift):
        moved = ([(n, f, p * scale + shift) for n, f, p in traffic(seed)] for seed in (1, 2))
        known, new = map(read, moved)
        return [each.score for each in train_routes(known).model.classify(new)]

    assert scores(0.1, (500_000, 5_700_000)) == pytest.approx(scores(1, 0), abs=0.01)


def test_motchallenge_boxes_in_order_of_frame_are_the_same_tracks(read, tmp_path):
    tracks = traffic(1, each=2)
    row = "{frame},{track},{left},{top},16,10,0.9,-1,-1,-1"
    boxes = write(tmp_path / "mot.txt", tracks, row, header="")
    lines = sorted(boxes.read_text().split(), key=lambda line: int(line.split(",")[0]))
    boxes.write_text("\n".join(lines))
    assert read_tracks(boxes).points == pytest.approx(read(tracks).points)


def test_blank_places_and_repeated_rows_are_skipped(tmp_path):
    (tmp_path / "a.csv").write_text(
        "track,frame,x,y\na,0,1,1\na,1,,\nA,0,NaN,NaN\na,2,3,3\na,2,3,3"
    )
    tracks = read_tracks(tmp_path / "a.csv")
    assert (tracks.names, tracks.counts.tolist()) == (["a", "A"], [2, 0])


def test_a_single_point_gets_no_prediction_and_a_parked_vehicle_is_abnormal(read):
    model = train_routes(read(traffic(1))).model
    point, parked = model.classify(read([("", [0], [(5, 5)]), ("", [0, 9], [(5, 5), (5, 5)])]))
    assert (point.label, point.score, point.abnormal, parked.abnormal) == (None, None, False, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("track,frame,x,y\n1,0,1,1\n1,0,2,2", "line 3: track '1' is in two places"),
        ("track,frame,x,y,label\n1,0,1,1,a\n1,1,2,2,b", "line 3: label 'b' is not its track's"),
        ("track,frame,x,y\n1,0,1,1\n1,,2,2", "line 3: frame is empty"),
        ("track,frame,x,y\n1,0,1,1\n1,1,2,2", "has 1 normal tracks"),
        ("1,-1,5,5,9,9,0.9\n1,-1,7,7,9,9,0.8", "holds detections"),
        ("1,0,5,5\n1,1,6,6", "too few columns"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        train_routes(read_tracks(tmp_path / "bad.csv"))


@pytest.mark.parametrize(
    ("text", "cause"), [('{"version": 3}', "version 3"), ("{}", "not a model")]
)
def test_a_newer_or_foreign_model_is_refused(tmp_path, text, cause):
    (tmp_path / "model").write_text(text)
    with pytest.raises(UserError, match=cause):
        RouteModel.load(tmp_path / "model")


def test_the_commands_train_classify_evaluate_and_draw(passby, tmp_path):
    lane = [("Abnormal", *each[1:]) for each in traffic(3, each=5, routes=["middle"])]
    known = write(tmp_path / "a.csv", traffic(1, routes=["near", "far", "turn $"]) + lane)
    new = write(tmp_path / "b.csv", traffic(2, each=10, routes=["near", "middle"]))
    model, routes, why = tmp_path / "model", tmp_path / "routes.svg", tmp_path / "why.svg"
    assert "3 routes from 90 of 95" in passby("tracks", "train", known, "--out", model).stdout
    lines = passby("tracks", "classify", new, "--model", model, "--json", "--plot", routes).stdout
    predictions = [json.loads(line) for line in lines.splitlines()]
    assert [each["label"] for each in predictions[:10]] == ["near"] * 10
    assert f"{sum(v['abnormal'] for v in predictions)} of 20 tracks flagged" in routes.read_text()
    passby("tracks", "classify", new, "--model", model, "--track", 3, "--plot", why)
    assert "p = 1/2" in why.read_text()
    scores = json.loads(passby("tracks", "evaluate", new, "--model", model, "--json").stdout)
    assert (scores["accuracy"], scores["caught"], scores["auc"]) == (1, 1, 1)


def test_real_motorway_lanes_are_told_apart(data):
    tracks = read_tracks(data / "tracks" / "i5.csv")
    even = np.array(tracks.names, int) % 2 == 0
    predictions = train_routes(tracks.where(even)).model.classify(tracks.where(~even))
    assert np.mean(np.array([v.label for v in predictions]) == tracks.where(~even).labels) >= 0.97


def test_the_pieces_of_a_split_track_are_normal_only_if_one_follows_the_other(read):
    model = train_routes(read(traffic(1))).model
    frames, points = drive(ROUTES["turn $"], np.random.default_rng(3), 40)
    for delay, abnormal in (0, False), (500, True):
        pieces = [("", frames[:9], points[:9]), ("", frames[11:20] + delay, points[11:20])]
        predictions = model.classify(read([*pieces, ("", frames[20:] + delay, points[20:])]))
        assert [each.abnormal for each in predictions] == [abnormal] * 3
        assert abnormal or {each.label for each in predictions} == {"turn $"}
