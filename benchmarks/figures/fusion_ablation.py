"""What each part of fusion is worth

Each row turns one part off, on the validation scenes of the tuner (`benchmarks/tuning/scenes.py`),
simulated and assembled. It gives the points of F1 that are lost on average, and in the scene that
loses most. The other numbers are not tuned again.

F1 hardly shows changes of speed and stops. So the last rows use 20 minutes of traffic with many,
on eight nodes, and their baseline has that part turned off.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from unittest.mock import patch

from benchmarks.tuning.scenes import f1_by_group
from central_hub.fusion import fuse
from central_hub.fusion.parameters import TUNED, Parameters
from passby.simulator import Simulation, Traffic
from testkit.harness import Figure
from testkit.heard_sites import HeardSite, without_geophones
from testkit.scoring import score

_OFF = 1e-12
_WITHOUT = {
    "Shoulders": replace(TUNED, shoulder_apart_s=1 / _OFF),
    "A dip in the level hides nothing": replace(TUNED, dip_weight=0),
    "Other sound can hide a pass": replace(TUNED, hidden_share=0),
    "Each vote's own certainty": replace(TUNED, doubt_weight=0, clutter_share=0.08),
    "A long vehicle may make two peaks": replace(TUNED, longest_vehicle_m=0),
    "Levels and widths": replace(TUNED, feature_weight=0),
    "The site's own speeds": replace(TUNED, speed_kernel=1 / _OFF),
    "Changing speed": replace(TUNED, changing_share=_OFF),
    "Stops": replace(TUNED, stop_share=_OFF),
    "Heavy tails": replace(TUNED, tail=1 / _OFF),
}
_PATCHED = {
    "Belief propagation, and not the best track first": ("association.SWEEPS", 0),
    "Another carriageway": ("carriageway.LEAST_NEAR", 1 / _OFF),
    "The site's own timing noise and spread of levels": (
        "calibration._pooled",
        lambda _spreads, usual, _tuned: usual,
    ),
}
_MANOEUVRES = {  # with the seed
    "Changing speed": ("by up to 1.5 m/s²", 30, Traffic(300, acceleration_m_s2=1.5)),
    "Stops": ("by four vehicles in ten", 32, Traffic(100, stopping_share=0.4)),
}


def measure() -> Iterator[Figure]:
    whole = f1_by_group(TUNED)
    yield Figure("The whole model: mean F1", "simulated", f"{fmean(whole.values()):.3f}")
    for name, tuned in _WITHOUT.items():
        yield _loss(name, whole, f1_by_group(tuned))
    for name, (target, value) in _PATCHED.items():
        with patch(f"central_hub.fusion.{target}", value):
            yield _loss(name, whole, f1_by_group(TUNED))
    for name, (how, seed, traffic) in _MANOEUVRES.items():
        heard = HeardSite.of(f"ablation-{seed}", without_geophones(Simulation(1200, seed, traffic)))
        measured, baseline = (_errors(heard, tuned) for tuned in (TUNED, _WITHOUT[name]))
        yield Figure(f"{name} {how}: count error, speed error", "simulated", measured, "", baseline)


def _errors(heard: HeardSite, tuned: Parameters) -> str:
    result = score(heard.truth, fuse(heard.site, heard.votes, None, tuned), direction=True)
    return f"{len(result.found) / len(result.truth) - 1:+.0%}, {result.speed_error_kmh:.1f} km/h"


def _loss(name: str, whole: dict[str, float], without: dict[str, float]) -> Figure:
    losses = {group: 100 * (whole[group] - without[group]) for group in whole}
    worst = max(losses, key=losses.__getitem__)
    return Figure(name, "simulated", f"{fmean(losses.values()):.1f}; {losses[worst]:.1f} ({worst})")
