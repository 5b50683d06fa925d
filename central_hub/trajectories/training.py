"""Learns routes, and how far normal tracks deviate from them, by leaving out one at a time."""

from dataclasses import dataclass

import numpy as np

from central_hub.trajectories.dictionary import Dictionary, distances_among
from central_hub.trajectories.model import RouteExample, RouteModel, departures
from central_hub.trajectories.reading import Trajectories
from central_hub.trajectories.scoring import roc_auc
from central_hub.trajectories.shapes import motions_of
from central_hub.trajectories.solvers import Solver
from roadside.arrays import Floats, Indices
from roadside.errors import UserError

ABNORMAL = "abnormal"  # as a label
LEAST_TRACKS, MOST_TRACKS = 5, 20_000
_COMPARED = 2000  # tracks, wherever each is compared with every other

# Chosen on the even-numbered tracks of CROSS, I-5 and VMT.
_ALONG = 0.2
_ALONGS = _ALONG, 0.5, 0.05  # the first wins a tie
# The first limit for each reason is a multiple of the value that nine tracks in ten stay under.
_LIMITS_IN_NINTH_DECILES = 1.0, 1.7, 2.5, 0.77
_LEAST_WANDER, _LEAST_PACE = 0.02, np.log(2)
_LEAST_ROUTE = 5  # tracks
# Chosen on the even-numbered tracks of CROSS, I-5 and VMT, and on parts of them.
_ROUTE_PER_ROOT = 0.5  # the smallest route, over the square root of the number of tracks


@dataclass(frozen=True)
class Training:
    model: RouteModel
    truths: list[str]
    guesses: list[str]  # each with that track left out


def train_routes(
    tracks: Trajectories,
    *,
    solver: Solver = "half",
    nonzeros: int | None = None,
    route_count: int | None = None,
    false_flags: float = 0.03,
) -> Training:
    """With no labels, or with `route_count`, the routes are found by clustering."""
    tracks = _usable(tracks, route_count)
    motions = motions_of(tracks)
    shapes = motions.shapes
    sample = np.sort(np.random.default_rng(0).permutation(len(shapes))[:_COMPARED])
    if route_count or not any(tracks.labels):
        labels = [f"route{route + 1}" for route in _clustered(shapes, sample, route_count)]
    else:
        labels = list(map(str, tracks.labels))
    names, routes = np.unique(labels, return_inverse=True)
    along = max(_ALONGS, key=lambda a: _separation(shapes[sample], routes[sample], a))
    dictionary = Dictionary(shapes, routes, along, solver, nonzeros)
    explanation = dictionary.explain(shapes)

    errors = departures(motions, dictionary, explanation, motions.durations)
    least_distance = 1e-4 * np.ptp(shapes, axis=(0, 1)).max() + 1e-12
    floors = least_distance, _LEAST_WANDER, _LEAST_PACE, np.sqrt(least_distance)
    limits = np.maximum(np.quantile(errors, 0.9, axis=0) * _LIMITS_IN_NINTH_DECILES, floors)
    limits *= max(np.quantile((errors / limits).max(axis=1), 1 - false_flags, method="higher"), 1)
    rows = zip(labels, motions.durations.tolist(), shapes.tolist(), strict=True)
    model = RouteModel(
        kind="tracks",
        solver=solver,
        nonzeros=nonzeros,
        along=along,
        limits=limits.tolist(),
        examples=[
            RouteExample(route=route, duration=took, shape=shape) for route, took, shape in rows
        ],
    )
    return Training(model, labels, names[explanation.routes].tolist())


def _usable(tracks: Trajectories, route_count: int | None) -> Trajectories:
    labels = np.array([(label or "").casefold() for label in tracks.labels])
    kept = (tracks.counts > 1) & (labels != ABNORMAL)
    if not route_count and (kept & (labels != "")).any():
        kept &= labels != ""
    count, least = int(kept.sum()), max(LEAST_TRACKS, route_count or 0)
    if not least <= count <= MOST_TRACKS:
        cause = f"has {count} normal tracks of two points or more"
        raise UserError(tracks.path, cause, f"Train on {least} to {MOST_TRACKS:,}")
    return tracks.where(kept)


def _clustered(shapes: Floats, sample: Indices, count: int | None) -> list[int]:
    found = _find_routes(distances_among(shapes[sample], _ALONG), count)
    routes = np.empty(len(shapes), np.intp)
    if len(sample) < len(shapes):
        routes = Dictionary(shapes[sample], found, _ALONG).explain(shapes).routes
    routes[sample] = found
    return routes.tolist()


def _find_routes(distances: Floats, count: int | None) -> Indices:
    """Each track's route; the busiest is 0. With no `count`, a route is a peak of density."""
    from sklearn.cluster import HDBSCAN, AgglomerativeClustering  # slow to import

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


def _separation(shapes: Floats, routes: Indices, along: float) -> float:
    """How well the nearest distance would reveal a track whose whole route was unknown."""
    distances = distances_among(shapes, along)
    np.fill_diagonal(distances, np.inf)
    to_other_routes = np.where(routes[:, None] == routes, np.inf, distances)
    return roc_auc(distances.min(axis=1), to_other_routes.min(axis=1))
