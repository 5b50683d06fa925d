"""The validation scenes. No figure is measured on their seeds, days or recordists."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from statistics import fmean

from central_hub.fusion import fuse
from central_hub.fusion.parameters import Parameters
from passby.simulator import Simulation, Traffic, row_of_posts
from testkit.heard_sites import HeardSite, without_geophones
from testkit.real_arrivals import Source
from testkit.scenes import VALIDATION, arrival_scene, site_scene
from testkit.scoring import Score, score
from testkit.vote_faults import with_clutter, with_timing_noise

COUNT_WEIGHT = 0.15
_POSTS = row_of_posts()
_ROADS: tuple[tuple[str, Source, int, int], ...] = (  # with the flow and the minutes
    ("50", "grilstad", 450, 20),
    ("25", "moers", 450, 20),
    ("crawl", "moers", 300, 15),
    ("dense", "grilstad", 1800, 10),
    ("50-again", "grilstad", 450, 30),
    ("dense-again", "grilstad", 1800, 10),
)


def _real_arrivals() -> Iterator[tuple[str, Simulation]]:
    for seed, recorded in enumerate((False, True)):
        voice = "clips" if recorded else "physics"
        for name, source, flow, minutes in _ROADS:
            yield (
                f"{name}-{voice}",
                arrival_scene(
                    seed + (31 if name.endswith("again") else 11),
                    source,
                    "validation",
                    flow=flow,
                    minutes=minutes,
                    posts=_POSTS,
                    recorded=recorded,
                    speeds_kmh=(10, 20) if name == "crawl" else None,
                ),
            )


def _made_traffic() -> Iterator[tuple[str, Simulation]]:
    yield "one-way", Simulation(480, 14, Traffic(1200, overtaking=True))
    erratic = Traffic(acceleration_m_s2=1.5, stopping_share=0.08, hard_braking_share=0.08)
    yield "erratic", Simulation(600, 15, replace(erratic, disturbances_per_hour=200))
    yield "one-way-clips", site_scene(22, Traffic(1200, overtaking=True), VALIDATION)
    ramp = Traffic(500, far_flow=1500)
    yield "motorway-physics", Simulation(480, 530, ramp)
    yield "motorway-clips", site_scene(520, replace(ramp, far_separation_m=10), VALIDATION, 8)


@cache
def validation_sites() -> dict[str, list[HeardSite]]:
    """Each group of sites counts equally in the tuner's score."""
    groups = {}
    for name, simulation in (*_real_arrivals(), *_made_traffic()):
        heard = HeardSite.of(f"tuning-{name}", without_geophones(simulation))
        groups[f"{name} 8"] = [heard]
        if name.startswith(("50", "25")):
            groups |= {f"{name} {count}": list(heard.parts(count)) for count in (2, 4)}
        if name.startswith("dense"):
            groups[f"{name} 4"] = list(heard.parts(4))
        if name in ("50-physics", "25-clips"):
            noisy = replace(heard, votes=with_timing_noise(heard.votes, 0.3, seed=0))
            groups |= {f"{name} {count} noisy": [next(noisy.parts(count))] for count in (2, 4)}
        if name in ("50-clips", "25-physics"):
            cluttered = replace(heard, votes=with_clutter(heard.votes, 0.3, seed=0))
            groups[f"{name} 3 cluttered"] = list(cluttered.parts(3))[:1]
    return groups


def _scores(tuned: Parameters) -> dict[str, list[Score]]:
    """With the direction right."""
    return {
        name: [
            score(each.truth, fuse(each.site, each.votes, None, tuned), direction=True)
            for each in sites
        ]
        for name, sites in validation_sites().items()
    }


def f1_by_group(tuned: Parameters) -> dict[str, float]:
    return {name: fmean(each.f1 for each in own) for name, own in _scores(tuned).items()}


def merit(tuned: Parameters) -> float:
    """Mean F1, less a share of the count's error: F1 alone leaves out every doubtful vehicle."""
    return fmean(
        fmean(each.f1 - COUNT_WEIGHT * abs(len(each.found) / len(each.truth) - 1) for each in own)
        for own in _scores(tuned).values()
    )
