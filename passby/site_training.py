"""One model for each node, from a site's recordings and a list of what passed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from edge_node.features.bands import band_energies
from edge_node.hearing.events import Pass
from edge_node.training.trained import Trained
from edge_node.training.vehicles import Example, train_on_energies
from passby.site_replay import fuse_passes, hear_site
from passby.terminal import progress
from roadside.cores import on_all_cores
from roadside.errors import UserError
from roadside.labels import UNKNOWN
from roadside.messages.vehicle import Vehicle
from roadside.site import Site
from roadside.tables.reading import read_table

MATCH_S = 1.0
# Neighbours are heard in each other's excerpts, so validation holds out whole stretches.
STRETCH_S = 60


def train_site(site: Site, labels_path: Path) -> dict[str, Trained | UserError]:
    """Each node's model, or the reason why it heard too little for one."""
    table = read_table(labels_path, ["offset_s", "label"])
    offsets_s, labels = table.numbers("offset_s").tolist(), table.labels()
    with progress("Listening") as report:
        passes = hear_site(site, report)
    fused = fuse_passes(site, passes)
    matched = match_labels([vehicle for vehicle, _ in fused], offsets_s, labels)
    if not matched:
        cause = f"has no label within {MATCH_S:g} s of any of the {len(fused)} vehicles heard"
        raise UserError(labels_path, cause, "Give offset_s in seconds into the recordings")
    claims: dict[str, list[tuple[Pass, str]]] = {node_id: [] for node_id in passes}
    for index, label in matched.items():
        for node_id, heard in fused[index][1].items():
            claims[node_id].append((heard, label))
    jobs = [_examples(claimed) for claimed in claims.values()]
    with progress("Training") as report:
        return dict(zip(claims, on_all_cores(_train_node, jobs, report), strict=True))


def match_labels(
    vehicles: Sequence[Vehicle], offsets_s: Sequence[float], labels: Sequence[str]
) -> dict[int, str]:
    """The label of each vehicle, by index, that has just one class noted close to its time."""
    order = np.argsort(offsets_s)
    noted_s = np.asarray(offsets_s)[order]
    matched = {}
    for index, vehicle in enumerate(vehicles):
        first, last = noted_s.searchsorted(np.add(vehicle.offset_s or 0.0, [-MATCH_S, MATCH_S]))
        near = {labels[row] for row in order[first:last]}
        if len(near) == 1 and UNKNOWN not in near:
            matched[index] = near.pop()
    return matched


def _examples(claimed: Sequence[tuple[Pass, str]]) -> list[Example]:
    """A pass that two vehicles of different classes share teaches neither."""
    labels: dict[float, set[str]] = defaultdict(set)
    for heard, label in claimed:
        labels[heard.time_s].add(label)
    once = {heard.time_s: (heard, label) for heard, label in claimed}
    return [
        Example(band_energies(heard.excerpt), label, str(time_s // STRETCH_S))
        for time_s, (heard, label) in once.items()
        if len(labels[time_s]) == 1
    ]


def _train_node(examples: list[Example]) -> Trained | UserError:
    try:
        return train_on_energies(examples)
    except UserError as error:
        return error
