import itertools
import math

import pytest

from central_hub.counts.tally import Tap
from central_hub.teaching.matching import match
from central_hub.teaching.pairing import pair_chances
from central_hub.teaching.training_labels import TrainingLabels
from passby.simulator import Simulation, Traffic
from roadside.messages.teaching import MAX_LABELS, Lesson
from roadside.mqtt.link import MAX_PAYLOAD_BYTES
from testkit.pages import a_vehicle
from testkit.tallies import faulty_taps


def traffic(seed=1, **options):
    truth = Simulation(1800, seed, Traffic(**options)).truth
    return truth, [
        a_vehicle(str(at), trip.offset_s, speed_kmh=trip.speed_kmh, direction=trip.direction)
        for at, trip in enumerate(truth)
    ]


def wrong(labels, truth):
    return sum(truth[index].label != label for index, label in labels.items())


def test_exact_truth_labels_every_vehicle():
    truth, vehicles = traffic()
    labels = match([Tap(trip.offset_s, trip.label) for trip in truth], vehicles).labels()
    assert labels == dict(enumerate(trip.label for trip in truth))


@pytest.mark.parametrize("clock_s", [0, -41.5, 17])
def test_faulty_taps_gain_no_errors_from_matching_whatever_the_clock(clock_s):
    truth, vehicles = traffic(flow=900)
    taps = [tap._replace(time_s=tap.time_s + clock_s) for tap in faulty_taps(truth, 2)]
    matching = match(taps, vehicles)
    assert matching.lag_s == pytest.approx(1 + clock_s, abs=0.1)
    assert len(matching.labels()) > 0.95 * len(taps)
    assert wrong(matching.labels(), truth) < 0.06 * len(taps)


def test_a_person_may_stand_off_the_middle_of_a_two_way_road():
    truth, vehicles = traffic(backward_flow=500)
    taps = [Tap(t.time_at(t.middle_m + 37) + 1, t.label, t.direction) for t in truth]
    labels = match(taps, vehicles).labels()
    assert len(labels) > 0.98 * len(taps)
    assert wrong(labels, truth) == 0


def test_another_days_taps_match_nothing():
    assert not match(faulty_taps(traffic(2)[0], 1), traffic(1)[1]).links


def test_a_doubtful_tap_is_left_out_unless_both_readings_agree():
    vehicles = [a_vehicle(str(at_s), at_s) for at_s in (100, 111, 135, 150, 150.1, 170, 170.1, 190)]
    taps = [Tap(at_s + 1, "car") for at_s in (100, 111, 135, 150, 150.1, 170)] + [Tap(171.1, "bus")]
    taps.append(Tap(191, "bus", "backward"))
    assert match(taps, vehicles).labels() == dict.fromkeys(range(5), "car")


def matched(labels, **fields):
    vehicles = [
        a_vehicle(str(at), 1.8e9 + 9 * at, votes=(f"0123456789abcdef-{10**6 + at}",), **fields)
        for at in range(len(labels))
    ]
    return match([Tap(1.8e9 + 9 * at + 1, label) for at, label in enumerate(labels)], vehicles)


def test_scarce_classes_fall_back_to_their_group_or_are_left_out():
    training = TrainingLabels(
        [matched(["car"] * 9 + ["bus", "truck"] * 3 + ["motorcycle", "tram"])]
    )
    taught = {label: training.taught_as(label) for label in training.counts}
    assert taught == {"car": "car", "bus": "heavy", "truck": "heavy"} | dict.fromkeys(
        ("motorcycle", "tram")
    )
    assert len(list(training.passes())) == 15


def test_disputed_vehicles_and_shared_passes_teach_nothing():
    training = TrainingLabels([matched(["car"] * 10), matched(["car"] * 9 + ["bus"])])
    assert training.counts == {"car": 9}
    assert not list(TrainingLabels([matched(["car"] * 10, mixed=("n1",))]).passes())


def test_the_largest_lesson_fits_a_message_and_keeps_the_rare_class():
    passes = {}
    for each in TrainingLabels([matched(["bus"] * 20 + ["car"] * MAX_LABELS)]).passes():
        passes.setdefault(each.label, {})[each.vote] = each.time_s
    assert (len(passes["bus"]), len(passes["car"])) == (20, MAX_LABELS - 20)
    assert len(Lesson(node="n1", id="0" * 12, passes=passes).model_dump_json()) < MAX_PAYLOAD_BYTES


def test_chances_are_those_of_counting_every_way():
    links = [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 2), (4, 2), (4, 3)]
    weights = [30, 5, 20, 40, 2, 9, 0.5, 70]
    ways = {
        way: math.prod(weights[at] for at in way)
        for size in range(5)
        for way in itertools.combinations(range(len(links)), size)
        if all(len({links[at][end] for at in way}) == size for end in (0, 1))
    }
    expected = [sum(ways[way] for way in ways if at in way) / sum(ways.values()) for at in range(8)]
    assert pair_chances(*zip(*links, strict=True), weights) == pytest.approx(expected)
