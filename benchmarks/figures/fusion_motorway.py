"""A motorway beside the ramp

500 vehicles an hour on the ramp, and 1,500 an hour at 80 to 110 km/h on a carriageway that is 10
to 40 m further from the nodes. Each case is 15 minutes. The count's error is against the ramp's
vehicles alone. Misses and false vehicles can cancel in it, so count F1 stands beside it.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal

from central_hub.fusion import fuse
from passby.simulator import Simulation, Traffic
from roadside.messages.vote import Vote
from testkit.harness import Figure
from testkit.heard_sites import HeardSite
from testkit.scenes import TEST, site_scene
from testkit.scoring import Score, score

_SEED, _MINUTES = 501, 15
_SEPARATIONS_M = (10, 20, 30, 40)


def measure() -> Iterator[Figure]:
    both, sound, clips = [], [], []
    for separation_m in _SEPARATIONS_M:
        traffic = Traffic(500, far_flow=1500, far_separation_m=separation_m)
        simulation = Simulation(60 * _MINUTES, _SEED, traffic)
        votes = HeardSite.of(f"motorway-{separation_m}", simulation).votes
        both.append(_score(simulation, votes))
        heard = [v.model_copy(update={"ground_db": None}) for v in votes if v.level_db is not None]
        sound.append(_score(simulation, heard))
        scene = site_scene(_SEED, traffic, TEST, _MINUTES)
        clips.append(_score(scene, HeardSite.of(f"motorway-clips-{separation_m}", scene).votes))
    yield from _rows("Microphones and geophones", "simulated", both)
    yield from _rows("Microphones only", "simulated", sound)
    yield from _rows("Microphones only", "assembled", clips)


def _score(simulation: Simulation, votes: Sequence[Vote]) -> Score:
    return score(simulation.truth, fuse(simulation.site, votes), direction=True)


def _rows(
    name: str, data: Literal["simulated", "assembled"], scores: Sequence[Score]
) -> Iterator[Figure]:
    errors = [len(each.found) / len(each.truth) - 1 for each in scores]
    cases = (f"{error:+.0%} ({each.f1:.2f})" for error, each in zip(errors, scores, strict=True))
    yield Figure(f"{name}: count error (F1) at 10, 20, 30, 40 m", data, ", ".join(cases))
    within = len(list(takewhile(lambda error: abs(error) <= 0.05, reversed(errors))))
    least = f"{_SEPARATIONS_M[-within]} m" if within else "over 40 m"
    yield Figure(f"{name}: least separation for counts within 5%", data, least)
