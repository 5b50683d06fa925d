"""Alerts from simulated sound, as the hub raises them

Eight nodes listen to a one-way road, and each vote reaches a real store 0.5 s after its node could
send it. Time is simulated. A delay includes up to 0.2 s between the hub's checks for alerts. An
alert counts from when it is first raised, even if it is later withdrawn.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.scratch_updater import scratch_updater
from benchmarks.timed_delivery import ticks
from central_hub.store.database import transaction
from central_hub.store.vehicles import vehicle_by_id
from central_hub.workers.alerts import EVERY_S, AlertUpdater
from passby.simulator import Simulation, Traffic
from passby.simulator.trips import Trip
from roadside.messages.alert import Alert
from roadside.messages.vehicle import Vehicle
from testkit.harness import Figure
from testkit.heard_sites import HeardSite

_SEED, _HOUR_S = 411, 3600
_DUE_S = 5.0
_SAME_PASS_S, _SAME_PASSES = 0.8, 3

Raised = tuple[float, Alert, Vehicle]


def measure() -> Iterator[Figure]:
    simulation = Simulation(1.5 * _HOUR_S, _SEED, Traffic(500, wrong_way_share=0.15))
    raised = _run("wrong-way", simulation)
    wrong = [trip for trip in simulation.truth if trip.manoeuvre == "wrong_way"]
    last_m = simulation.posts[0].position_m
    alerts = [each for each in raised if each[1].kind == "wrong_way"]
    delays_s = np.array([_first_s(simulation, one, alerts) - one.time_at(last_m) for one in wrong])
    yield Figure(
        f"Of {len(wrong)} wrong-way vehicles, alerted within 5 s of the last node; median delay",
        "simulated",
        f"{np.mean(delays_s <= _DUE_S):.1%}; {np.median(delays_s):.1f} s",
        "99%",
    )
    false = {
        alert.id: alert.kind
        for _, alert, vehicle in raised
        if not any(_is_of(simulation, trip, vehicle) for trip in wrong)
    }
    count = list(false.values()).count("wrong_way")
    yield Figure(
        f"False alerts in the other {len(simulation.truth) - len(wrong)}: wrong way; others",
        "simulated",
        f"{count}; {len(false) - count}",
        "under 1 in 10,000; under 1 in 1,000",
    )
    for flow in 100, 400:
        traffic = Traffic(flow, stopping_share=20 / flow, hard_braking_share=20 / flow)
        simulation = Simulation(_HOUR_S * 0.75, _SEED + 1, traffic)
        raised = _run(f"stops-{flow}", simulation)
        counts = []
        for manoeuvre in "stopping", "hard_braking":
            trips = [trip for trip in simulation.truth if trip.manoeuvre == manoeuvre]
            found = sum(_first_s(simulation, trip, raised) < np.inf for trip in trips)
            counts.append(f"{found} of {len(trips)}")
        what = f"Alerted at {flow} vehicles an hour: stops; hard braking"
        yield Figure(what, "simulated", "; ".join(counts))


def _run(name: str, simulation: Simulation) -> list[Raised]:
    votes = HeardSite.of(f"alerts-{name}", simulation).votes
    raised = []
    with scratch_updater(simulation.site) as (db, updater), transaction(db):
        alerting = AlertUpdater(simulation.site, db)
        for now_s in ticks(db, votes, simulation.duration_s + 10):
            if not updater.advance(now_s):
                continue
            for alert in alerting.advance(()):
                if not alert.withdrawn and (vehicle := vehicle_by_id(db, alert.id)):
                    raised.append((now_s + EVERY_S, alert, vehicle))
            alerting.learn_if_due(now_s, ())
    return raised


def _first_s(simulation: Simulation, trip: Trip, raised: list[Raised]) -> float:
    times_s = (at_s for at_s, _, vehicle in raised if _is_of(simulation, trip, vehicle))
    return min(times_s, default=np.inf)


def _is_of(simulation: Simulation, trip: Trip, vehicle: Vehicle) -> bool:
    middle_s = vehicle.time.timestamp()
    if trip.direction != vehicle.direction or abs(trip.offset_s - middle_s) > 60:
        return False
    errors_s = (
        middle_s + passed_s - trip.time_at(simulation.site.node(node).position_m)
        for node, passed_s in zip(vehicle.nodes, vehicle.passed_s, strict=True)
    )
    return sum(abs(error_s) < _SAME_PASS_S for error_s in errors_s) >= _SAME_PASSES
