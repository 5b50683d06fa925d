"""How many nodes a road needs

Real arrivals on a two-way road, with one microphone at each node, 15 m apart on alternating sides.
Traffic near 50 km/h has the times, lanes and sizes of Grilstad, at 35 to 70 km/h. Traffic near
25 km/h has those of Moers, with its real speeds, or slower ones where a row says so. Flows are of
both directions together; the higher ones are several real stretches laid over each other. The days,
seeds and recordists are not those that fusion was tuned on. A scene lasts 40 minutes, or less above
450 an hour. Smaller sites are cut from its eight nodes.

Each figure is F1 with the direction right and the time within 1 s, and then the error of the count.
One node gives no direction, so it is judged by time alone. The line fit (`testkit/line_fit.py`) is
told the range of the speeds, and each row shows the best of its three thresholds. **An assembled
vehicle sounds as fast as its clip**, whatever its speed along the site, and the shipped detector
was trained on those clips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from central_hub.fusion import fuse
from passby.offline.site_replay import site_vehicles, site_votes
from passby.simulator import row_of_posts
from roadside.site import load_site
from testkit.harness import DATA, Figure
from testkit.heard_sites import LEAST_FITS, HeardSite, without_geophones
from testkit.real_arrivals import Source
from testkit.scenes import arrival_scene
from testkit.scoring import Score, score
from testkit.vote_faults import with_timing_noise

_Data = Literal["simulated", "assembled"]
_SEED = 601
# The source, the speeds that the line fit is told, and the targets for 2, 4 and 8 nodes.
_ROADS: dict[str, tuple[Source, tuple[float, float], tuple[str, ...]]] = {
    "50 km/h": ("grilstad", (30, 80), ("0.90", "0.95", "0.98")),
    "25 km/h": ("moers", (12, 50), ("0.87", "0.92", "0.95")),
}
_MINUTES = {200: 40, 450: 40, 900: 20, 1800: 10}  # by flow
_CRAWL_FLOW, _CRAWL_KMH = 450, (10, 20)


def measure() -> Iterator[Figure]:
    kinds: tuple[_Data, ...] = ("assembled", "simulated")
    for data in kinds:
        for road, (source, speeds_kmh, targets) in _ROADS.items():
            for flow in _MINUTES:
                if flow == 1800 and source == "moers":
                    continue  # more than a slow street carries
                heard = _heard(data, source, flow)
                wanted = {450: "; ".join(targets), 1800: "8 nodes: count within 10%"}
                yield _by_nodes(
                    f"{road}, {flow:,} an hour", data, heard, speeds_kmh, wanted.get(flow, "")
                )
            yield from _at_usual_flow(road, data, _heard(data, source, 450))
        crawling = _heard(data, "moers", _CRAWL_FLOW, _CRAWL_KMH)
        name = f"10 to 20 km/h, {_CRAWL_FLOW} an hour"
        yield _by_nodes(name, data, crawling, (8, 25), "8 nodes: 0.80")
    yield _seismic()


def _heard(
    data: _Data, source: Source, flow: int, speeds_kmh: tuple[float, float] | None = None
) -> HeardSite:
    scene = arrival_scene(
        _SEED,
        source,
        flow=flow,
        minutes=_MINUTES[flow],
        speeds_kmh=speeds_kmh,
        posts=row_of_posts(),
        recorded=data == "assembled",
    )
    name = f"layouts-{data}-{source}-{flow}" + "-crawl" * bool(speeds_kmh)
    return HeardSite.of(name, without_geophones(scene))


def _fused(heard: HeardSite, count: int) -> list[Score]:
    parts = heard.parts(count)
    return [score(each.truth, fuse(each.site, each.votes), direction=count > 1) for each in parts]


def _f1(scores: Sequence[Score]) -> float:
    return 2 * sum(len(s.pairs) for s in scores) / sum(len(s.truth) + len(s.found) for s in scores)


def _summary(scores: Sequence[Score]) -> str:
    error = sum(len(each.found) for each in scores) / sum(len(each.truth) for each in scores) - 1
    return f"{_f1(scores):.3f} ({error:+.0%})"


def _by_nodes(
    name: str, data: _Data, heard: HeardSite, speeds_kmh: tuple[float, float], target: str
) -> Figure:
    fused = (_summary(_fused(heard, count)) for count in (2, 4, 8))
    lines = (
        max(
            _f1([each.line_fit_score(speeds_kmh, least) for each in heard.parts(count)])
            for least in LEAST_FITS
        )
        for count in (2, 4, 8)
    )
    baseline = f"one node {_summary(_fused(heard, 1))}; line fit " + "; ".join(
        f"{f1:.3f}" for f1 in lines
    )
    return Figure(f"{name}: 2; 4; 8 nodes", data, "; ".join(fused), target, baseline)


def _at_usual_flow(road: str, data: _Data, heard: HeardSite) -> Iterator[Figure]:
    noisy = replace(heard, votes=with_timing_noise(heard.votes, 0.3, _SEED))
    costs, given, wrong = [], [], []
    for count in 2, 4, 8:
        scores = _fused(heard, count)
        costs.append(f"{100 * (_f1(scores) - _f1(_fused(noisy, count))):.1f}")
        speeds = [
            (each.truth[t].speed_kmh, each.found[f].speed_kmh)
            for each in scores
            for t, f in each.pairs
        ]
        errors = [abs(found / true - 1) for true, found in speeds if true and found]
        given.append(f"{len(errors) / len(speeds):.0%}")
        wrong.append(f"{sum(error > 0.2 for error in errors)} of {len(errors)}")
    name = f"{road}, 450 an hour"
    yield Figure(f"{name}: points lost to 0.3 s more timing noise", data, "; ".join(costs), "2")
    yield Figure(f"{name}: vehicles with a speed", data, "; ".join(given))
    yield Figure(f"{name}: speeds more than 20% off", data, "; ".join(wrong), "1 of 200")


def _seismic() -> Figure:
    site_file = DATA / "seismic" / "site.toml"
    vehicles = site_vehicles(site_file, None, None)
    speeds = ", ".join(f"{each.speed_kmh:.0f}" for each in vehicles if each.speed_kmh) or "none"
    return Figure(
        "Three ground sensors whose peaks are impacts: vehicles, and their speeds in km/h",
        "real",
        f"{len(vehicles)} from {len(site_votes(load_site(site_file)))} votes; {speeds}",
        "no false speed",
        "8 vehicles passed (model-labelled)",
    )
