"""Fusion at the hub: delay, corrections and cost

Each simulated vote reaches a real store 0.5 s after its node could send it, and the hub fuses four
times a second. Delay counts from when the vehicle truly passed the last node. Rates are of CPU time
on one core. The long runs repeat ten minutes of 1,200 vehicles an hour.
"""

import math
import time
import tracemalloc
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.scratch_updater import scratch_updater
from benchmarks.timed_delivery import ticks
from central_hub.fusion import fuse
from central_hub.store.votes import add_votes
from passby.simulator import Simulation, Traffic
from roadside.messages.message import utc
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site
from testkit.harness import Figure
from testkit.heard_sites import HeardSite
from testkit.scoring import score

_SEED, _SCENE_S = 301, 600


def measure() -> Iterator[Figure]:
    usual = Simulation(3 * _SCENE_S, _SEED, Traffic(500))
    yield from _live("500 an hour", usual, HeardSite.of("hub-usual", usual).votes, "4 s")
    dense = Simulation(_SCENE_S, _SEED, Traffic(1200))
    votes = HeardSite.of("hub-dense", dense).votes
    yield from _live("1,200 an hour", dense, votes, "6 s")
    for repeats in 6, 60:
        many = list(_repeated(votes, repeats))
        started_s = time.process_time()
        fuse(dense.site, many)
        rate = len(many) / (time.process_time() - started_s)
        yield Figure(
            f"Votes fused a second, over {repeats // 6} h", "simulated", f"{rate:,.0f}", "5,000"
        )
    yield _backlog(dense.site, list(_repeated(votes, math.ceil(100_000 / len(votes)))))
    short_mb, long_mb = (_peak_mb(dense.site, list(_repeated(votes, n))) for n in (1, 10))
    measured = f"{short_mb:.1f} MB, {long_mb:.1f} MB"
    yield Figure("Peak memory of fusion over 10 and 100 minutes", "simulated", measured, "flat")


def _live(
    name: str, simulation: Simulation, votes: Sequence[Vote], target: str
) -> Iterator[Figure]:
    first_s: dict[str, float] = {}
    latest: dict[str, Vehicle] = {}
    with scratch_updater(simulation.site) as (db, updater):
        for now_s in ticks(db, votes, simulation.duration_s + 60):
            for vehicle in updater.advance(now_s):
                first_s.setdefault(vehicle.id, now_s)
                latest[vehicle.id] = vehicle
    counted = [vehicle for vehicle in latest.values() if not vehicle.withdrawn]
    last_m = simulation.posts[-1].position_m
    delays_s = [
        first_s[counted[found].id] - simulation.truth[true].time_at(last_m)
        for true, found in score(simulation.truth, counted, direction=True).pairs
    ]
    measured = "{:.1f} s, {:.1f} s".format(*np.percentile(delays_s, [50, 99]))
    yield Figure(f"{name}: delay, median and 99th percentile", "simulated", measured, target)
    revised = sum(vehicle.revision > 1 for vehicle in counted) / len(counted)
    withdrawn = 1 - len(counted) / len(latest)
    yield Figure(
        f"{name}: vehicles later revised, and withdrawn",
        "simulated",
        f"{revised:.1%}, {withdrawn:.1%}",
    )


def _repeated(votes: Sequence[Vote], repeats: int) -> Iterator[Vote]:
    for repeat in range(repeats):
        for vote in votes:
            later = utc(vote.time.timestamp() + repeat * _SCENE_S)
            yield vote.model_copy(update={"id": f"{vote.id}-{repeat}", "time": later})


def _backlog(site: Site, votes: Sequence[Vote]) -> Figure:
    calls_s = []
    with scratch_updater(site) as (db, updater):
        add_votes(db, votes)
        while updater.is_behind(1e6):
            started_s = time.process_time()
            updater.advance(1e6)
            calls_s.append(time.process_time() - started_s)
    return Figure(
        f"A backlog of {len(votes):,} votes, store included: rate, and the longest step",
        "simulated",
        f"{len(votes) / sum(calls_s):,.0f} a second, {max(calls_s):.2f} s",
    )


def _peak_mb(site: Site, votes: Sequence[Vote]) -> float:
    with scratch_updater(site) as (db, updater):
        add_votes(db, votes)
        tracemalloc.start()
        while updater.is_behind(1e6):
            updater.advance(1e6)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return peak / 1e6
