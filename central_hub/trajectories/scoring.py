"""How well scores and flags tell abnormal tracks from normal ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from central_hub.trajectories.model import RouteModel, RoutePrediction
from central_hub.trajectories.reading import Trajectories
from roadside.errors import UserError


@dataclass(frozen=True)
class Flagging:
    """A figure is None if it has no tracks to measure."""

    abnormal_count: int
    caught: float | None
    false_flags: float | None
    auc: float | None


def split_by_truth(
    model: RouteModel, tracks: Trajectories
) -> tuple[list[str], list[RoutePrediction], list[RoutePrediction]]:
    """The routes and predictions of the tracks on known routes, and the others' predictions."""
    routes = {route.casefold(): route for route in model.routes}
    truths, normal, abnormal = [], [], []
    for label, prediction in zip(tracks.labels, model.classify(tracks), strict=True):
        if not (label and prediction.label):
            continue
        if route := routes.get(label.casefold()):
            truths.append(route)
            normal.append(prediction)
        else:
            abnormal.append(prediction)
    if not normal:
        remedy = f"Give it a label column with routes such as {model.routes[0]!r}"
        raise UserError(tracks.path, "has no track labelled with a route of the model", remedy)
    return truths, normal, abnormal


def score_flags(normal: Sequence[RoutePrediction], abnormal: Sequence[RoutePrediction]) -> Flagging:
    scores = ([each.score or 0.0 for each in group] for group in (normal, abnormal))
    auc = roc_auc(*scores) if normal and abnormal else None
    return Flagging(len(abnormal), _flagged(abnormal), _flagged(normal), auc)


def roc_auc(normal: ArrayLike, abnormal: ArrayLike) -> float:
    """The chance that an abnormal score is above a normal one. A tie counts half."""
    ordered, scores = np.sort(normal), np.asarray(abnormal)
    below = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    return float(below.mean() / 2 / len(ordered))


def _flagged(predictions: Sequence[RoutePrediction]) -> float | None:
    return sum(each.abnormal for each in predictions) / len(predictions) if predictions else None
