import json

import pytest

import passby as api
from passby.simulator import SimulatedPair, Simulation, Traffic, row_of_posts
from passby.simulator.writing import write_simulation


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queue")
    traffic = Traffic(900, queue_s=(0, 900))
    write_simulation(Simulation(130, 3, traffic, row_of_posts(2), pair=SimulatedPair(0.3)), folder)
    return folder


def is_unobserved(report):
    figures = [
        report.get(name) for name in ("count", "estimate", "mean_speed_kmh", "p85_speed_kmh")
    ]
    return figures == [None] * 4 and report["coverage"] == 0 and report["congested"]


@pytest.mark.parametrize("options", [(), ("--pair", 0.3, "--lanes", 6, 9.5)])
def test_a_survey_in_a_queue_and_its_vehicle_list_say_not_observed(passby, folder, options):
    listed = folder / f"vehicles{len(options)}.csv"
    survey = passby("survey", folder / "n1.wav", *options, "--json", "--vehicles", listed)
    for output in survey, passby("report", listed, "--json"):
        report = json.loads(output.stdout)
        assert is_unobserved(report)
        assert report["queues"] == [
            {"start": "1970-01-01T00:00:00Z", "end": "1970-01-01T00:02:10Z"}
        ]


def test_replay_names_the_queue_and_its_result_reports_as_not_observed(passby, folder):
    assert "has a queue from 0 to 130 s" in passby("replay", folder / "n1.wav").stderr
    for vehicles in api.replay(folder / "site.toml"), api.detect(folder / "n1.wav"):
        assert is_unobserved(vars(api.report(vehicles)))
