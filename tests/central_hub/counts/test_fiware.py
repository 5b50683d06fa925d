import json

import pytest

from central_hub.counts.fiware import observations
from roadside.messages.bin import Bin, Flow
from testkit.fiware_schema import faults_of
from testkit.made_votes import site_at

SITE = site_at(coordinates={"latitude": 51.4, "longitude": 6.6})
CLASSES = {"car": 5, "truck": 2, "container_truck": 1, "unknown": 1, "tractor": 1}
BIN = Bin(
    start="2026-06-01T14:00+02:00",
    end="2026-06-01T14:15+02:00",
    coverage=1,
    count=10,
    classes=CLASSES,
    mean_speed_kmh=48.5,
    directions={"forward": Flow(count=10, classes=CLASSES, mean_headway_s=80)},
)


def sent(former=None, **changes):
    entities = observations(SITE, BIN.model_copy(update=changes), former)
    return {e.id.split(":")[-1]: json.loads(e.model_dump_json()) for e in entities}


def test_the_road_its_directions_and_its_types_each_have_an_entity():
    entities = sent()
    assert entities[SITE.id] == {
        "id": f"urn:ngsi-ld:TrafficFlowObserved:{SITE.id}",
        "type": "TrafficFlowObserved",
        "dateObserved": "2026-06-01T12:00:00Z/2026-06-01T12:15:00Z",
        "dateObservedFrom": "2026-06-01T12:00:00Z",
        "dateObservedTo": "2026-06-01T12:15:00Z",
        "location": {"type": "Point", "coordinates": [6.6, 51.4]},
        "intensity": 10,
        "averageVehicleSpeed": 48.5,
    }
    counts = {name: entity["intensity"] for name, entity in entities.items()}
    assert counts == {SITE.id: 10, "forward": 10, "backward": 0, "car": 5, "lorry": 3}
    assert entities["forward"]["laneDirection"] == "forward"
    assert entities["lorry"]["vehicleType"] == "lorry"


def test_a_gap_sends_nothing_and_a_part_of_a_bin_no_intensity():
    gap = {"count": None, "coverage": 0, "classes": {}, "directions": {}}
    assert not sent(**gap)
    assert [entity["congested"] for entity in sent(**gap, congested=True).values()] == [True]
    assert not any("intensity" in entity for entity in sent(coverage=0.6).values())


def test_a_type_that_a_correction_removes_is_sent_as_zero():
    assert sent(BIN, classes={"car": 10})["lorry"]["intensity"] == 0


@pytest.mark.usefixtures("data")
def test_entities_fit_the_schema_with_its_key_names_and_dates():
    entities = [*sent().values(), *sent(coverage=0.5, congested=True).values()]
    assert entities[-1]["congested"] is True
    assert [faults_of(entity) for entity in entities] == [[]] * 10
    for wrong in {"version": 1}, {"intensity": None}, {"dateObservedTo": "2026-06-01 12:15"}:
        assert faults_of(entities[0] | wrong)
