"""Finding installation mistakes

Eight nodes, and the first 100 vehicles of each scene: one-way and two-way, assembled and simulated.
Each mistake is made at every node in turn. It counts as found only if the check names that mistake
at those nodes, and nothing else. Simulated microphones differ by up to 4 dB.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from passby.checks.installation.inspection import inspect_site
from passby.simulator import Simulation, Traffic
from roadside.messages.vote import Vote
from roadside.site import Site
from testkit.harness import Figure
from testkit.heard_sites import HeardSite
from testkit.scenes import TEST, site_scene
from testkit.vote_faults import with_gain_change, with_swapped_boards

_TRAFFIC = {601: Traffic(500), 602: Traffic(300, 300)}  # by seed
_MINUTES, _VEHICLES = 15, 100

_Case = tuple[str, Site, list[Vote], list[tuple[str, ...]]]


def measure() -> Iterator[Figure]:
    scenes: dict[Literal["simulated", "assembled"], list[Simulation]] = {
        "simulated": [Simulation(60 * _MINUTES, seed, each) for seed, each in _TRAFFIC.items()],
        "assembled": [site_scene(seed, each, TEST, _MINUTES) for seed, each in _TRAFFIC.items()],
    }
    for data, simulations in scenes.items():
        outcomes = defaultdict(list)
        cases = (case for each in simulations for case in _cases(data, each))
        for name, site, votes, expected in cases:
            mistakes = inspect_site(site, votes).mistakes
            outcomes[name].append([(one.kind, *one.nodes) for one in mistakes] == expected)
        for name, rights in outcomes.items():
            yield Figure(name, data, f"{sum(rights)} of {len(rights)}", "all")


def _cases(data: str, simulation: Simulation) -> Iterator[_Case]:
    site, end_s = simulation.site, simulation.truth[_VEHICLES - 1].offset_s
    heard = HeardSite.of(f"commissioning-{data}-{simulation.seed}", simulation)
    votes = [vote for vote in heard.votes if vote.time.timestamp() < end_s]
    for share in 0.5, 0.75, 1:
        yield (
            "No false alarm on a healthy site",
            site,
            [v for v in votes if v.time.timestamp() < share * end_s],
            [],
        )
    for at, node in enumerate(site.nodes):
        sign = 1 if at % 4 < 2 else -1
        pair = sorted((node.id, site.nodes[(at + 1 + 2 * (at % 2)) % len(site.nodes)].id))
        swapped = with_swapped_boards(votes, *pair)
        yield "Two swapped boards", site, swapped, [("swapped", *pair)]
        nodes = list(site.nodes)
        nodes[at] = node.model_copy(update={"position_m": node.position_m + 5 * sign})
        mismeasured = site.model_copy(update={"nodes": tuple(nodes)})
        yield "A position 5 m off", mismeasured, votes, [("position", node.id)]
        for name, from_s in ("halfway through", end_s / 2), ("before the first vehicle", 0):
            changed = with_gain_change(votes, node.id, 10 * sign, from_s)
            yield f"A 10 dB gain change {name}", site, changed, [("gain", node.id)]
