from datetime import UTC

import numpy as np
import pytest

from central_hub.counts.files.choices import NO_CHOICES
from central_hub.counts.files.reading import read_traffic_file
from central_hub.counts.files.writing import vehicle_csv
from central_hub.counts.interruptions import Uncounted
from central_hub.counts.traffic import ObservedTraffic
from passby.simulator import read_arrivals

HOUR = 3600


def flow(per_hour, start_s, end_s, direction=None, seed=0):
    random = np.random.default_rng([seed, start_s])
    times_s = random.uniform(start_s, end_s, round(per_hour * (end_s - start_s) / HOUR))
    return [(time_s, "car", direction, None, False) for time_s in times_s.round(3)]


def counted(rows, listened, spells=()):
    return ObservedTraffic.of(rows, listened).as_counted(Uncounted.of(spells))


@pytest.mark.parametrize("strays", [0, 50])
def test_a_sudden_stop_is_not_observed_until_the_flow_resumes(strays, tmp_path):
    rows = flow(900, 0, 600) + flow(strays, 600, 1800) + flow(900, 1800, HOUR)
    traffic = counted(rows, [(0, HOUR)])
    [stop] = traffic.interruptions.tolist()
    assert stop == pytest.approx([600, 1800], abs=80)
    assert traffic.observed.tolist() == [[0, stop[0]], [stop[1], HOUR]]
    assert not len(traffic.within(*stop).vehicles)
    assert not len(traffic.queues)
    (path := tmp_path / "vehicles.csv").write_bytes(b"".join(vehicle_csv([traffic], UTC)))
    assert read_traffic_file(path, UTC, NO_CHOICES).interruptions[0] == pytest.approx(stop)


def test_a_stop_in_one_direction_is_found_but_the_loss_of_directions_is_none():
    before = flow(600, 0, 1800, "forward") + flow(600, 0, 1800, "backward", seed=1)
    assert len(counted(before + flow(600, 1800, HOUR, "backward"), [(0, HOUR)]).interruptions) == 1
    assert not len(counted(before + flow(1200, 1800, HOUR), [(0, HOUR)]).interruptions)


def test_engines_that_are_switched_off_do_not_end_the_time_that_is_not_observed():
    traffic = counted(flow(900, 0, 600) + flow(900, 2400, HOUR), [(0, HOUR)], [(590, 900, True)])
    assert traffic.queues.tolist() == [[590, 900]]
    assert traffic.observed.ravel() == pytest.approx([0, 590, 2400, HOUR], abs=30)


def test_a_closed_road_is_an_empty_road_after_two_hours():
    [stop] = counted(flow(900, 0, HOUR), [(0, 9 * HOUR)]).interruptions
    assert stop == pytest.approx([HOUR, 3 * HOUR], abs=60)


def test_an_evening_a_quiet_road_and_a_later_recording_are_no_stops():
    evening = [row for at in range(6) for row in flow(900 / 2**at, at * HOUR, (at + 1) * HOUR)]
    assert not len(counted(evening, [(0, 9 * HOUR)]).interruptions)
    assert not len(counted(flow(100, 0, HOUR), [(0, 2 * HOUR)]).interruptions)
    assert not len(counted(flow(900, 0, HOUR), [(0, HOUR), (HOUR + 600, 3 * HOUR)]).interruptions)


def test_real_arrivals_have_no_stop(data):
    arrivals = read_arrivals(data / "grilstad" / "arrivals.csv")
    times_s = np.array([one.offset_s for one in arrivals])
    days = [day[[0, -1]] for day in np.split(times_s, np.flatnonzero(np.diff(times_s) > HOUR) + 1)]
    rows = [(one.offset_s, "car", one.direction, None, False) for one in arrivals]
    assert not len(counted(rows, days).interruptions)
