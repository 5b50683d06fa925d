"""Alerts over many vehicles, and with faulty nodes

Votes are made with no sound, for eight nodes 15 m apart on a one-way road with 600 vehicles an
hour. They are fused all at once, and what is normal at the site is learnt from its first 2,000
vehicles. The hub is not told which node is faulty. The baseline alerts on any backward vehicle, and
on any whose speed halves from one step to the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from central_hub.fusion import fuse
from central_hub.trajectories.alerts import AlertDetector
from central_hub.trajectories.manoeuvres import Trace
from roadside.messages.vehicle import Vehicle
from testkit.harness import Figure
from testkit.made_votes import make_traffic, make_votes, site_at
from testkit.vote_faults import with_clock_offset, with_random_voters

_SEED, _FLOW, _HOUR_S = 401, 600, 3600
_SITE = site_at(one_way=True)
_MATCH_S = 1.0


def measure() -> Iterator[Figure]:
    detector = AlertDetector(_SITE)
    traffic = make_traffic(34 * _HOUR_S, _FLOW, _SEED)
    vehicles = fuse(_SITE, make_votes(_SITE, traffic, _SEED))
    detector.learn(vehicles[:2000])
    what = f"False alerts in {len(traffic):,} normal vehicles"
    yield _false_alerts(what, detector, vehicles, "under 1 in 10,000; under 1 in 1,000")
    yield _wrong_way(detector)

    traffic = make_traffic(_HOUR_S, _FLOW, _SEED + 2)
    votes = make_votes(_SITE, traffic, _SEED)
    faults = {
        "n1's clock 10 s slow": with_clock_offset(votes, "n1", -10),
        "n8's clock 3 s fast": with_clock_offset(votes, "n8", 3),
        "n4's clock 1 s fast": with_clock_offset(votes, "n4", 1),
        "n2 and n7 voting at random": with_random_voters(votes, {"n2", "n7"}, _SEED),
    }
    for fault, cast in faults.items():
        yield _false_alerts(
            f"In {len(traffic)} vehicles with {fault}", detector, fuse(_SITE, cast), "0"
        )


def _false_alerts(
    what: str, detector: AlertDetector, vehicles: Sequence[Vehicle], target: str
) -> Figure:
    kinds = [alert.kind for alert in map(detector.alert_for, vehicles) if alert]
    wrong = kinds.count("wrong_way")
    backward = sum(vehicle.direction == "backward" for vehicle in vehicles)
    baseline = f"{backward}; {sum(map(_halves_speed, vehicles))}"
    measured = f"{wrong}; {len(kinds) - wrong}"
    return Figure(f"{what}: wrong way; others", "simulated", measured, target, baseline)


def _halves_speed(vehicle: Vehicle) -> bool:
    trace = Trace.of(_SITE, vehicle, ())
    speeds = np.array([trace.speed_kmh(at, at + 1) for at in range(len(trace.nodes) - 1)])
    return bool((2 * speeds[1:] < speeds[:-1]).any())


def _wrong_way(detector: AlertDetector) -> Figure:
    traffic = make_traffic(17 * _HOUR_S, _FLOW, _SEED + 1)
    traffic[::20] = wrong = [replace(vehicle, direction="backward") for vehicle in traffic[::20]]
    vehicles = fuse(_SITE, make_votes(_SITE, traffic, _SEED))
    backward = [vehicle for vehicle in vehicles if vehicle.direction == "backward"]

    def found(among: Sequence[Vehicle]) -> str:
        times_s = np.array([vehicle.time.timestamp() for vehicle in among])
        return f"{np.mean([np.abs(times_s - one.offset_s).min() < _MATCH_S for one in wrong]):.1%}"

    what = f"Wrong-way vehicles alerted, of {len(wrong)} among {len(traffic):,}"
    alerted = list(filter(detector.alert_for, backward))
    return Figure(what, "simulated", found(alerted), "99%", found(backward))
