"""Compares each node with the vehicles that the whole site heard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from central_hub.fusion import fuse
from passby.checks.installation.gains import find_gain_mistakes
from passby.checks.installation.places import Timings
from passby.checks.result import Mistake
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

LEAST_VEHICLES = 40  # fewer cannot tell a wrong position from a wrong clock
LEAST_PLACES = 4  # with fewer, a wrong position cannot be traced to one node
LEAST_PASSES = 20  # at one node, before silence at another is a fault
LEAST_IMPROVEMENT = 0.3  # in agreement, for a swap; a correct swap gains about 1


@dataclass(frozen=True)
class Inspection:
    vehicle_count: int
    mistakes: list[Mistake]


def inspect_site(site: Site, votes: Sequence[Vote]) -> Inspection:
    """Only votes since a node was last moved count. With few vehicles, only silence shows."""
    site = site.model_copy(update={"nodes": tuple(site.listeners or site.nodes)})
    moves = [place.until for node in site.nodes for place in node.formerly]
    votes = [vote for vote in votes if all(vote.time >= move for move in moves)]
    vehicles = fuse(site, votes)
    if len(vehicles) < LEAST_VEHICLES:
        return Inspection(len(vehicles), _find_silent(site, votes))
    if len({node.position_m for node in site.nodes}) >= LEAST_PLACES:
        mistakes, vehicles = _find_misplaced(site, votes, vehicles)
    else:
        mistakes = _find_silent(site, votes)
    unheard = {mistake.nodes[0] for mistake in mistakes if mistake.kind == "unheard"}
    mistakes += find_gain_mistakes([vote for vote in votes if vote.node not in unheard], vehicles)
    return Inspection(len(vehicles), mistakes)


def _find_silent(site: Site, votes: Sequence[Vote]) -> list[Mistake]:
    counts = Counter(vote.node for vote in votes)
    most = max(counts[node.id] for node in site.nodes)
    silent = [node.id for node in site.nodes if most >= LEAST_PASSES and not counts[node.id]]
    detail = f"heard nothing while another node heard {most} passes"
    return [Mistake("unheard", (node,), f"{node} {detail}", "Check its sensors") for node in silent]


def _find_misplaced(
    site: Site, votes: Sequence[Vote], vehicles: list[Vehicle]
) -> tuple[list[Mistake], list[Vehicle]]:
    """The mistakes, and the vehicles after swapped boards are corrected."""
    timings = Timings(site, votes, vehicles)
    swaps = []
    for pair in timings.likely_swaps():
        if timings.are_in_place(pair):  # after an earlier swap; each trial fuses all the votes
            continue
        trial_site = _swapped(site, *pair)
        trial_vehicles = fuse(trial_site, votes)
        trial = Timings(trial_site, votes, trial_vehicles)
        if trial.agreement > timings.agreement + LEAST_IMPROVEMENT and trial.are_in_place(pair):
            site, vehicles, timings = trial_site, trial_vehicles, trial
            detail = "{} and {} are swapped: each hears traffic at the other's place".format(*pair)
            remedy = "Exchange the boards, or their position_m and side"
            swaps.append(Mistake("swapped", pair, detail, remedy))
    return [*swaps, *timings.mistakes()], vehicles


def _swapped(site: Site, one: str, other: str) -> Site:
    ids = {one: other, other: one}
    nodes = [node.model_copy(update={"id": ids.get(node.id, node.id)}) for node in site.nodes]
    return site.model_copy(update={"nodes": tuple(nodes)})
