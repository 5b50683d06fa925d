from hypothesis import given
from hypothesis import strategies as st

from central_hub.fusion.classes import fuse_classes


def label_of(*probabilities):
    return fuse_classes([(each, 1.0) for each in probabilities])[0]


def test_one_sure_node_outweighs_two_in_doubt():
    doubt = {"car": 0.55, "truck": 0.45}
    assert label_of(doubt, doubt, {"car": 0.05, "truck": 0.95}) == "truck"


def test_no_node_has_a_veto():
    assert label_of(*[{"car": 0.9, "bus": 0.1}] * 4, {"car": 0.0, "bus": 1.0}) == "car"


def test_weight_discounts_a_node():
    opinions = [({"car": 0.7, "bus": 0.3}, 1.0), ({"car": 0.01, "bus": 0.99}, 0.05)]
    assert fuse_classes(opinions)[0] == "car"


def test_coarse_nodes_settle_the_group_and_fine_ones_the_class():
    coarse = {"light": 0.3, "heavy": 0.7}
    assert label_of(*[coarse] * 6, {"car": 0.6, "bus": 0.05, "truck": 0.35}, {}) == "truck"
    assert label_of(coarse, {}) == "heavy"


def test_a_roll_up_beside_its_classes_stands_for_the_rest():
    assert label_of(*[{"car": 0.05, "truck": 0.05, "heavy": 0.9}] * 3) == "heavy"
    assert label_of(*[{"car": 0.05, "truck": 0.8, "heavy": 0.15}] * 3) == "truck"


def test_doubt_within_a_group_gives_the_group():
    assert label_of({"car": 0.04, "bus": 0.32, "truck": 0.32, "container_truck": 0.32}) == "heavy"


def test_doubt_or_no_estimate_gives_unknown():
    assert fuse_classes([({"van": 0.4, "tram": 0.3, "car": 0.3}, 1.0)]) == ("unknown", None)
    assert fuse_classes([({}, 1.0)]) == ("unknown", None)


LABELS = st.sampled_from(["car", "bus", "truck", "light", "heavy", "tram"])


@given(st.lists(st.tuples(st.dictionaries(LABELS, st.floats(0, 1)), st.floats(0, 1)), max_size=64))
def test_any_estimates_give_a_confidence_unless_unknown(opinions):
    label, confidence = fuse_classes(opinions)
    assert confidence is None if label == "unknown" else 0.5 <= confidence <= 1
