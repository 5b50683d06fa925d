"""Pictures of the routes, and of how one track is explained."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from central_hub.trajectories.model import RouteModel, RoutePrediction
from central_hub.trajectories.reading import Trajectories
from central_hub.trajectories.shapes import motions_of
from central_hub.trajectories.solvers import Solver
from roadside.storage.pictures import save_picture

_NAMED_TRACKS, _NAMED_ROUTES = 15, 40
_PENALTIES: dict[Solver, str] = {"l2": "p = 2", "l1": "p = 1", "half": "p = 1/2"}
_plain_text = matplotlib.rc_context({"text.parse_math": False})  # a label may hold dollar signs


@_plain_text
def plot_routes(
    path: Path, model: RouteModel, tracks: Trajectories, predictions: Sequence[RoutePrediction] = ()
) -> None:
    figure = Figure(figsize=(11, 8), layout="constrained")
    axes = figure.add_subplot()
    _draw_routes(axes, model)
    flagged = [pair for pair in zip(predictions, tracks.paths(), strict=False) if pair[0].abnormal]
    flagged.sort(key=lambda pair: -(pair[0].score or 0))
    if flagged:
        lines = [points for _, points in flagged]
        axes.add_collection(LineCollection(lines, colors="k", linewidths=0.8))
        axes.plot(*np.array([line[-1] for line in lines]).T, "k.")
        axes.autoscale()
    for each, points in flagged[:_NAMED_TRACKS]:
        axes.annotate(each.track, points[-1], xytext=(3, 3), textcoords="offset points", size=8)
    title = f"{len(model.routes)} routes"
    if predictions:
        title += f"; {len(flagged)} of {len(predictions)} tracks flagged (black, dot at the end)"
    axes.set_title(title)
    handles = axes.lines[: min(len(model.routes), _NAMED_ROUTES)]
    figure.legend(handles, model.routes[: len(handles)], loc="outside right upper", fontsize=8)
    save_picture(figure, path)


@_plain_text
def plot_explanation(path: Path, model: RouteModel, track: Trajectories) -> None:
    figure = Figure(figsize=(14, 7), layout="constrained")
    grid = figure.add_gridspec(len(_PENALTIES), 3, width_ratios=(2, 1.4, 1))
    scene = figure.add_subplot(grid[:, 0])
    _draw_routes(scene, model)
    scene.plot(*track.points.T, "k.-")
    scene.set_title(f"Track {track.names[0]}")
    shapes = motions_of(track).shapes
    for row, (solver, penalty) in enumerate(_PENALTIES.items()):
        explanation = replace(model.dictionary, solver=solver, nonzeros=None).explain(shapes)
        routes, [x] = model.dictionary.routes[explanation.atoms[0]], explanation.coefficients
        bars = figure.add_subplot(grid[row, 1])
        bars.bar(np.arange(len(x)) + 1, x, color=list(map(_colour, routes)))
        bars.set_title(f"{penalty}, nonzero coefficients: {np.count_nonzero(x)}")
        bars.set_xticks(range(1, len(x) + 1, 3))
        near_routes, firsts = np.unique(routes, return_index=True)
        left = figure.add_subplot(grid[row, 2], xlim=(0, 1.05))
        names = [model.routes[route] for route in near_routes]
        left.barh(names, explanation.residuals[0, firsts], color=list(map(_colour, near_routes)))
        left.set_title(f"{model.routes[explanation.routes[0]]} fits best")
    bars.set_xlabel("known tracks, nearest first")
    left.set_xlabel("residual; any other route leaves 1")
    save_picture(figure, path)


def _draw_routes(axes: Axes, model: RouteModel) -> None:
    shapes, routes = model.dictionary.shapes, model.dictionary.routes
    colours = list(map(_colour, routes))
    axes.add_collection(LineCollection(list(shapes), colors=colours, linewidths=0.5, alpha=0.3))
    for route in range(len(model.routes)):
        middle = shapes[routes == route].mean(axis=0)
        axes.plot(*middle.T, color=_colour(route), linewidth=2.5)
        arrow = {"arrowstyle": "-|>", "color": _colour(route), "mutation_scale": 22}
        axes.annotate("", middle[-1], middle[-2], arrowprops=arrow)
    axes.set_aspect("equal", "datalim")
    axes.invert_yaxis()  # as in the video


def _colour(route: int) -> ColorType:
    """The strong colours first, then their pale partners."""
    return matplotlib.colormaps["tab20"](2 * route % 20 + route // 10 % 2)
