"""Which nodes take part in counting, and when each of them works."""

from collections.abc import Mapping, Sequence

import numpy as np

from central_hub.fusion.odds import chance_of
from roadside.arrays import Flags, Floats, Indices

ListeningTimes = Mapping[str, Sequence[tuple[float, float]]]  # by node, in epoch seconds

REPORT_DUE_S = 15.0  # a node reports its listening every 10 s, so its last report is never current


def listening_by_second(
    nodes: Sequence[str], listening: ListeningTimes, start_s: float, cast: Indices
) -> Flags:
    """A row for each node, like `cast`, which counts its votes in each second from `start_s`.

    A vote proves that its node listens. If no node has reported, all are taken to listen.
    """
    if not any(listening.get(node) for node in nodes):
        return np.ones(cast.shape, np.bool_)
    seconds = np.arange(cast.shape[1])
    last_vote_s = np.maximum.accumulate(np.where(cast, seconds, -np.inf), axis=1)
    listens: Flags = seconds - last_vote_s <= REPORT_DUE_S
    for row, node in zip(listens, nodes, strict=True):
        for from_s, until_s in listening.get(node, ()):
            row |= (seconds + 1 > from_s - start_s) & (seconds < until_s - start_s + REPORT_DUE_S)
    return listens


def passes_unheard(cast: Indices, witnesses: Flags, before: Sequence[int]) -> Indices:
    """For each node and second: the passes that others heard in that silence of the node.

    `before` counts those from before the first second. A sound at one node may be no vehicle, so
    it takes two other nodes to show a pass, unless there is only one other witness.
    """
    totals = np.pad(cast.cumsum(axis=1), ((0, 1), (1, 0)))
    alone = witnesses.sum(axis=0) - witnesses <= 1
    unheard = np.zeros(cast.shape, np.intp)
    for node, own in enumerate(cast):
        edges = np.r_[0, np.flatnonzero(own), len(own)]
        heard = np.diff(totals[:, edges])
        heard[node] = 0
        second, most = np.sort(heard, axis=0)[-2:].repeat(np.diff(edges), axis=1)
        unheard[node] = np.where(alone[node], most, second)
        unheard[node, : edges[1]] += before[node]
    return unheard


def working_chance(listens: Flags, unheard: Indices, deaf_passes: float) -> Floats:
    """Each pass that a node misses in a row makes it about e times likelier to be deaf."""
    return listens * chance_of(deaf_passes - unheard.astype(float))
