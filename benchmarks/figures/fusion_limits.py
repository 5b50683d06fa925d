"""Where counting fails

Ten minutes for each row, with the starter model, on eight nodes 15 m apart unless the row says
otherwise. "Count" is the vehicles found, as a share of those that passed. A match is within 1 s and
in the right direction. "Marked" is the share of the time that the hub marks as crowded.
Half of these vehicles are buses and trucks. Under 20 km/h their engines pass over 1 s from their
middles, so many are counted but do not match.
"""

from collections.abc import Iterator

from benchmarks.scratch_updater import scratch_updater
from central_hub.store.layouts import read_layouts
from central_hub.store.vehicles import vehicles_between
from central_hub.store.votes import add_votes
from central_hub.store.windows import crowded_between
from passby.simulator import Simulation, Traffic, row_of_posts
from passby.simulator.road import SimulatedNode, nodes_at
from testkit.harness import Figure
from testkit.heard_sites import HeardSite
from testkit.scoring import score

_SEED, _SCENE_S = 401, 600
_TRAFFIC = {
    "1,600 an hour, one way": Traffic(1600),
    "700 an hour each way": Traffic(700, 700),
    "900 an hour each way": Traffic(900, 900),
    "900 an hour in platoons 1.5 s apart": Traffic(900, platoon_share=0.6, headway_s=1.5),
    "90 to 130 km/h": Traffic(speeds_kmh=(90, 130)),
    "20 to 35 km/h": Traffic(300, speeds_kmh=(20, 35), headway_s=4),
    "10 to 20 km/h": Traffic(300, speeds_kmh=(10, 20), headway_s=4),
    "Braking or accelerating by up to 1.5 m/s²": Traffic(acceleration_m_s2=1.5),
    "One in ten stops or brakes hard": Traffic(stopping_share=0.05, hard_braking_share=0.05),
    "A queue at 6 to 14 km/h throughout": Traffic(queue_s=(0, 600)),
    "300 sounds an hour that do not travel": Traffic(disturbances_per_hour=300),
}
_LAYOUTS = {
    "Two nodes 20 m apart": row_of_posts(2, 20),
    "Four facing pairs 25 m apart": row_of_posts(8, 25, facing=True),
    "Five nodes, 6 to 45 m apart": nodes_at([0, 6, 31, 45, 90]),
}


def measure() -> Iterator[Figure]:
    for name, traffic in _TRAFFIC.items():
        yield _row(name, traffic, row_of_posts())
    for name, posts in _LAYOUTS.items():
        yield _row(name, Traffic(), posts)


def _row(name: str, traffic: Traffic, posts: tuple[SimulatedNode, ...]) -> Figure:
    simulation = Simulation(_SCENE_S, _SEED, traffic, posts)
    with scratch_updater(simulation.site) as (db, updater):
        add_votes(db, HeardSite.of(f"limits-{name}".replace("/", ""), simulation).votes)
        while updater.is_behind(1e6):
            updater.advance(1e6)
        vehicles = vehicles_between(db, 0, _SCENE_S)
        marked_s = sum(
            end - start
            for start, end in crowded_between(db, read_layouts(db, simulation.site), 0, _SCENE_S)
        )
    result = score(simulation.truth, vehicles, direction=True)
    measured = f"F1 {result.f1:.2f}, count {len(vehicles) / len(simulation.truth):.0%}"
    if result.pairs:
        measured += f", speed error {result.speed_error_kmh:.1f} km/h"
    return Figure(name, "simulated", f"{measured}, marked {marked_s / _SCENE_S:.0%}")
