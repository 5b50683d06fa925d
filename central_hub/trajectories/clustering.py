"""Finds routes among tracks that have no labels."""

import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering

from roadside.arrays import Floats, Indices

_LEAST_ROUTE = 5  # tracks
# Chosen on the even-numbered tracks of CROSS, I-5 and VMT, and on parts of them.
_ROUTE_PER_ROOT = 0.5  # the smallest route, over the square root of the number of tracks


def find_routes(distances: Floats, count: int | None) -> Indices:
    """Each track's route; the busiest is 0. With no `count`, a route is a peak of density."""
    distances = (distances + distances.T) / 2
    if count:
        # Ward's method needs vectors. Classical scaling gives those that fit the distances.
        squares = distances**2 - (distances**2).mean(axis=0)
        values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
        places = vectors[:, -32:] * np.sqrt(np.maximum(values[-32:], 0))
        routes = AgglomerativeClustering(count).fit_predict(places)
    else:
        least = max(_LEAST_ROUTE, round(_ROUTE_PER_ROOT * len(distances) ** 0.5))
        routes = HDBSCAN(
            least, _LEAST_ROUTE, metric="precomputed", cluster_selection_method="leaf", copy=True
        ).fit_predict(distances)
        core = routes >= 0
        routes = routes[core][distances[:, core].argmin(axis=1)] if core.any() else routes + 1
    return (-np.bincount(routes)).argsort(kind="stable").argsort()[routes]
