import numpy as np
import pytest

from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.untaught import (
    RECENT_PASSES,
    WARM_UP_PASSES,
    PassLevels,
    RecentPasses,
    UntaughtClassifier,
)
from edge_node.detection.listener import passes_in
from passby.offline.node_replay import votes_on
from testkit.clip_stream import clip_stream, grilstad_clips
from testkit.scoring import score


def traffic(
    count, share, seed=0, *, gain_db=0.0, level_spread_db=3.0, truck_tyres_db=2.0, bass_db=2.5
):
    """Which passes are heavy, and their levels."""
    random = np.random.default_rng(seed)
    heavy = random.random(count) < share
    rumbles_db = random.normal(0, 1.4, count) + 6 * heavy + 0.35 * gain_db
    tyres_db = random.normal(0, 3, count) + truck_tyres_db * heavy + gain_db
    totals_db = random.normal(0, level_spread_db, count) + gain_db
    return heavy, list(
        map(PassLevels, rumbles_db, tyres_db, totals_db, random.normal(0, bass_db, count))
    )


def live(levels, classifier=None):
    return list(map((classifier or UntaughtClassifier()).classify, levels))


def recorded(levels):
    return [said for _, said in UntaughtClassifier().classify_all(enumerate(levels))]


def labels(predictions):
    return np.array([prediction.label for prediction in predictions])


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.5])
def test_the_heavy_share_is_found_and_the_probabilities_add_up_to_it(share):
    heavy, levels = traffic(500, share)
    said = recorded(levels)
    assert np.mean((labels(said) == "heavy") == heavy) > 0.95
    assert np.mean(labels(said) == "heavy") == pytest.approx(heavy.mean(), abs=0.005 + share / 8)
    chances = [each.probabilities["heavy"] for each in said if each.probabilities]
    assert np.mean(chances) == pytest.approx(heavy.mean(), abs=0.02 + share / 8)


@pytest.mark.parametrize("share", [0.75, 0.85])
def test_a_site_with_mostly_heavy_vehicles_gets_no_labels_instead_of_light_ones(share):
    assert set(labels(live(traffic(500, share)[1]))[100:]) == {"unknown"}


def test_a_warm_up_is_unknown_live_and_labelled_in_a_recording():
    heavy, levels = traffic(100, 0.15)
    first = WARM_UP_PASSES - 1
    assert {(each.label, len(each.probabilities)) for each in live(levels)[:first]} == {
        ("unknown", 0)
    }
    assert recorded(levels)[first:] == live(levels)[first:]
    assert (
        np.mean(labels(recorded(levels))[:first] == np.where(heavy, "heavy", "light")[:first]) > 0.9
    )
    assert list(labels(recorded(levels[:first]))) == ["unknown"] * first


def test_passes_with_no_sound_are_unknown_and_do_not_wait_for_ever():
    levels = [*traffic(5, 0)[1], *[None] * 1000]
    given = iter(levels)
    classified = UntaughtClassifier().classify_all((each, each) for each in given)
    assert next(classified)[1].label == "unknown"
    assert len(list(given)) > 900
    mixed = [each for one in traffic(60, 0)[1] for each in (one, None)]
    assert list(labels(recorded(mixed))) == ["light", "unknown"] * 60


@pytest.mark.parametrize("gain_db", [-12, 6, 20])
def test_a_change_of_gain_starts_a_new_warm_up(gain_db):
    said = labels(live(traffic(200, 0)[1] + traffic(200, 0, 1, gain_db=gain_db)[1]))
    assert np.sum(said == "heavy") <= 5
    assert said[225] == "unknown"
    assert np.mean(said[250:] == "light") > 0.98


@pytest.mark.parametrize(
    "site", [{"level_spread_db": 0.8}, {"truck_tyres_db": -3}, {"bass_db": 5}], ids=str
)
def test_automatic_gain_and_mixed_recorders_give_no_grounds(site):
    assert np.mean(labels(recorded(traffic(300, 0.3, **site)[1])) == "unknown") > 0.95


def test_trucks_whose_tyres_are_hardly_louder_keep_their_labels_on_a_long_day():
    assert np.mean(labels(recorded(traffic(1500, 0.3, truck_tyres_db=0.8)[1])) == "unknown") < 0.05


def test_what_was_learnt_is_small_and_carries_on():
    levels = traffic(500, 0.1)[1]
    before = UntaughtClassifier()
    live(levels[:400], before)
    stored = RecentPasses.model_validate_json(before.recent.model_dump_json())
    assert len(stored.levels) == RECENT_PASSES
    assert live(levels[400:], UntaughtClassifier(stored)) == live(levels[400:], before)


def test_a_copy_of_the_starter_is_the_starter(tmp_path):
    (tmp_path / "n1.onnx").write_bytes(Model.starter().path.read_bytes())
    assert Model(tmp_path / "n1.onnx").is_starter


def test_real_trucks_are_heavy_and_real_cars_alone_are_not(data):
    def votes_of(clips):
        passes = passes_in(clip_stream(clips), ["microphone"], load_gate())
        return list(votes_on(passes, "n1", Model.starter()))

    clips = grilstad_clips()
    trucks = [clip for clip in clips if clip.label == "heavy"]
    assert score(trucks, [vote for vote in votes_of(clips) if vote.label == "heavy"]).f1 >= 0.75
    cars = votes_of([clip for clip in clips if clip.label == "light"])
    assert np.mean([vote.label == "light" for vote in cars]) > 0.98
