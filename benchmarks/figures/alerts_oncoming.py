"""Wrong-way alerts beside oncoming traffic

Eight microphones listen to a one-way road with 400 vehicles an hour for 20 minutes. Another 400 an
hour come the other way at 40 to 90 km/h, on a carriageway 8 to 20 m beyond the verge. A real store
gets the votes as in the section before. An alert is *raised* even if it is later withdrawn. The
baseline alerts on each backward vehicle that enough nodes heard.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.scratch_updater import scratch_updater
from benchmarks.timed_delivery import ticks
from central_hub.store.alerts import alerts_between
from central_hub.store.database import transaction
from central_hub.store.vehicles import vehicles_between
from central_hub.trajectories.alerts import AlertDetector
from central_hub.workers.alerts import AlertUpdater
from passby.simulator import Simulation, Traffic
from passby.simulator.driving import lane_trips
from passby.simulator.physical import PhysicalVoice
from passby.simulator.road import VERGE_M
from passby.simulator.trips import Trip
from roadside.messages.alert import Alert
from testkit.harness import Figure
from testkit.heard_sites import HeardSite, without_geophones
from testkit.scenes import TEST, tampere_voice

_SEED, _SCENE_S = 421, 1200
_MATCH_S = 0.5


@dataclass(frozen=True)
class _BesideOncoming(Simulation):
    @cached_property
    def _audible(self) -> list[Trip]:
        far = Traffic(400, speeds_kmh=(40, 90), mix=self._traffic.mix)
        lateral_m, random = (
            VERGE_M + self.traffic.far_separation_m,
            np.random.default_rng(self.seed),
        )
        return [*self.truth, *lane_trips(far, self._section, "backward", lateral_m, random)]


def measure() -> Iterator[Figure]:
    for is_assembled, beyond_m in (False, 8), (False, 12), (True, 20):
        traffic = Traffic(400, wrong_way_share=0.08, far_separation_m=beyond_m)
        voice = tampere_voice(TEST) if is_assembled else PhysicalVoice()
        scene = without_geophones(_BesideOncoming(_SCENE_S, _SEED, traffic, voice=voice))
        wrong_s = np.array([one.offset_s for one in scene.truth if one.manoeuvre == "wrong_way"])
        raised, standing, plain = (
            _true_and_false(each, wrong_s) for each in _run(f"{is_assembled}-{beyond_m}", scene)
        )
        yield Figure(
            f"At {beyond_m} m: of {len(wrong_s)} wrong-way drivers, alerted; false alerts",
            "assembled" if is_assembled else "simulated",
            f"raised {raised}. Not withdrawn {standing}",
            baseline=plain,
        )


def _run(name: str, scene: Simulation) -> tuple[list[Alert], list[Alert], list[Alert]]:
    """The alerts that were raised, those that stand at the end, and the baseline's."""
    votes, end_s = HeardSite.of(f"oncoming-{name}", scene).votes, _SCENE_S + 10
    with scratch_updater(scene.site) as (db, updater), transaction(db):
        alerting, raised = AlertUpdater(scene.site, db), {}
        for now_s in ticks(db, votes, end_s):
            if updater.advance(now_s):
                raised |= {one.id: one for one in alerting.advance(()) if not one.withdrawn}
        plain = map(AlertDetector(scene.site).alert_for, vehicles_between(db, 0, end_s))
        return [*raised.values()], alerts_between(db, 0, end_s), [*filter(None, plain)]


def _true_and_false(alerts: list[Alert], wrong_s: np.ndarray) -> str:
    times_s = np.array([alert.time.timestamp() for alert in alerts if alert.kind == "wrong_way"])
    is_same = np.abs(times_s[:, None] - wrong_s) < _MATCH_S
    return f"{is_same.any(axis=0).sum()}; {np.count_nonzero(~is_same.any(axis=1))}"
