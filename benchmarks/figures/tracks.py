"""Routes and abnormal tracks

Training is on the even-numbered tracks and testing on the odd ones. The l1 and l2 baselines get the
same shortlist and the same gamma as the default, p = 1/2. Nearest neighbour is the Euclidean
distance between the same resampled shapes. Routes are withheld a quarter at a time, so each is
withheld once. For altered tracks, a copy of each test track ends early, starts late, goes the wrong
way, turns back, makes a detour or leaves the road, over 15 to 40% of its length. Times are of CPU
on one core. Lasso is scikit-learn's, on the whole dictionary, timed on 30 tracks and scaled.
"""

import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin_min

from benchmarks.altered_tracks import with_altered_copies
from central_hub.trajectories.dictionary import GAMMA
from central_hub.trajectories.model import RouteModel, RoutePrediction
from central_hub.trajectories.reading import Trajectories, read_tracks
from central_hub.trajectories.scoring import roc_auc, score_flags
from central_hub.trajectories.shapes import motions_of
from central_hub.trajectories.solvers import Solver
from central_hub.trajectories.training import train_routes
from roadside.arrays import Floats
from roadside.tables.writing import write_table
from testkit.harness import DATA, PASSBY, Figure, cost_of

Origin = Literal["real", "simulated"]
_SETS: tuple[tuple[str, Origin, str], ...] = (
    ("cross", "simulated", "0.995"),
    ("i5", "real", "0.97"),
    ("vmt", "real", "0.97"),
)
_RIVALS: tuple[Solver, ...] = "reweighted", "l1", "l2"
_MANY, _TIMED = 9700, 30


def measure() -> Iterator[Figure]:
    for name, origin, target in _SETS:
        tracks = read_tracks(DATA / "tracks" / f"{name}.csv")
        is_even = np.array(tracks.names, int) % 2 == 0
        even, odd = tracks.where(is_even), tracks.where(~is_even)
        model = train_routes(even).model
        yield from _routes(name, origin, target, model, even, odd)
        yield from _withheld(name, origin, even, odd)
        listed = np.isin(odd.names, _listed_names(name))
        yield _altered(name, model, even, odd.where(~listed))
        if listed.any():
            what = f"{name}, its {listed.sum()} listed anomalies: ROC-AUC"
            yield _ranking(what, origin, "0.89", model, even, odd, listed)
    yield from _speed()


def _routes(
    name: str, origin: Origin, target: str, model: RouteModel, even: Trajectories, odd: Trajectories
) -> Iterator[Figure]:
    shapes, truths = motions_of(odd).shapes, np.array(odd.labels)
    accuracy, nonzeros = {}, {}
    for solver in "half", *_RIVALS:
        explanation = replace(model.dictionary, solver=solver).explain(shapes)
        accuracy[solver] = np.mean(np.array(model.routes)[explanation.routes] == truths)
        nonzeros[solver] = np.count_nonzero(explanation.coefficients) / len(shapes)
    nearest = np.mean(np.array(even.labels)[_nearest(even, odd)[0]] == truths)
    rivals = ", ".join(f"{solver} {accuracy[solver]:.3f}" for solver in _RIVALS)
    baseline = f"{rivals}, nearest neighbour {nearest:.3f}"
    yield Figure(f"{name}: route accuracy", origin, f"{accuracy['half']:.3f}", target, baseline)
    rivals = ", ".join(f"{solver} {nonzeros[solver]:.1f}" for solver in _RIVALS)
    measured = f"{nonzeros['half']:.1f}"
    yield Figure(f"{name}: nonzero coefficients", origin, measured, "fewer than l1", rivals)

    found = train_routes(replace(even, labels=[None] * len(even.names))).model
    index = adjusted_rand_score(truths, [prediction.label for prediction in found.classify(odd)])
    measured = f"{len(found.routes)} of {len(model.routes)}; {index:.2f}"
    yield Figure(f"{name}, no labels: routes found; adjusted Rand index", origin, measured)


def _withheld(name: str, origin: Origin, even: Trajectories, odd: Trajectories) -> Iterator[Figure]:
    folds = []
    for fold in range(4):
        held = sorted(set(map(str, even.labels)))[fold::4]
        known, is_new = (np.isin(np.array(each.labels), held) for each in (even, odd))
        training = even.where(~known)
        model = train_routes(training).model
        flagging = score_flags(*_split(model.classify(odd), is_new))
        aucs = _rival_aucs(model, training, odd, is_new)
        folds.append([flagging.auc, flagging.caught, flagging.false_flags, *aucs])
    auc, caught, false, *rivals = np.mean(np.array(folds), axis=0)
    yield Figure(f"{name}, routes withheld: ROC-AUC", origin, f"{auc:.3f}", "0.99", _named(rivals))
    what = f"{name}, routes withheld: caught; false flags"
    yield Figure(what, origin, f"{caught:.1%}; {false:.1%}", "90%; 5%")


def _listed_names(name: str) -> list[str]:
    path = DATA / "tracks" / f"{name}_abnormal.txt"
    return path.read_text().split() if path.exists() else []


def _altered(name: str, model: RouteModel, even: Trajectories, normal: Trajectories) -> Figure:
    tracks = with_altered_copies(normal, seed=2)
    altered = np.arange(len(tracks.names)) >= len(normal.names)
    what = f"{name}, altered tracks: ROC-AUC"
    return _ranking(what, "simulated", "nearest neighbour's", model, even, tracks, altered)


def _ranking(
    what: str,
    origin: Origin,
    target: str,
    model: RouteModel,
    known: Trajectories,
    tracks: Trajectories,
    abnormal: NDArray[np.bool_],
) -> Figure:
    flagging = score_flags(*_split(model.classify(tracks), abnormal))
    rivals = _named(_rival_aucs(model, known, tracks, abnormal))
    return Figure(what, origin, f"{flagging.auc:.3f}", target, rivals)


def _split(
    predictions: list[RoutePrediction], odd: NDArray[np.bool_]
) -> tuple[list[RoutePrediction], list[RoutePrediction]]:
    return [predictions[at] for at in np.flatnonzero(~odd)], [
        predictions[at] for at in np.flatnonzero(odd)
    ]


def _rival_aucs(
    model: RouteModel, known: Trajectories, tracks: Trajectories, abnormal: NDArray[np.bool_]
) -> list[float]:
    rivals = (RouteModel(**dict(model) | {"solver": solver}) for solver in ("l1", "l2"))
    scores = [
        np.array([prediction.score for prediction in rival.classify(tracks)]) for rival in rivals
    ]
    scores.append(_nearest(known, tracks)[1])
    return [roc_auc(each[~abnormal], each[abnormal]) for each in scores]


def _named(aucs: list[float]) -> str:
    return "l1 {:.3f}, l2 {:.3f}, nearest neighbour {:.3f}".format(*aucs)


def _nearest(known: Trajectories, tracks: Trajectories) -> tuple[NDArray[np.intp], Floats]:
    return pairwise_distances_argmin_min(_rows(tracks), _rows(known))


def _rows(tracks: Trajectories) -> Floats:
    return motions_of(tracks).shapes.reshape(len(tracks.names), -1)


def _speed() -> Iterator[Figure]:
    """The many tracks are those of cross, over and over, each point moved by a pixel or two."""
    source = DATA / "tracks" / "cross.csv"
    known, random = read_tracks(source), np.random.default_rng(0)
    paths = known.paths()
    rows = (
        (track, frame, *point, known.labels[track % len(paths)])
        for track in range(_MANY)
        for frame, point in enumerate(random.normal(paths[track % len(paths)], 2).round(2).tolist())
    )
    with tempfile.TemporaryDirectory() as folder:
        file, saved = Path(folder, "many.csv"), Path(folder, "model.json")
        write_table(file, ("track", "frame", "x", "y", "label"), rows)
        training = cost_of(*PASSBY, "tracks", "train", source, "--out", saved)
        costs = {
            command: cost_of(*PASSBY, "tracks", command, file, "--model", saved, "--json")
            for command in ("classify", "evaluate")
        }
        many, model = read_tracks(file), RouteModel.load(saved)
    started_s = time.process_time()
    model.classify(many)
    solving_s = time.process_time() - started_s

    columns, targets = (_unit(_rows(each) - _rows(known).mean()) for each in (known, many))
    lasso = Lasso(GAMMA / (2 * columns.shape[1]), fit_intercept=False)
    started_s = time.process_time()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for target in targets[:_TIMED]:
            lasso.fit(columns.T, target)
    lasso_s = (time.process_time() - started_s) * _MANY / _TIMED
    started_s = time.process_time()
    replace(model.dictionary, solver="l1").explain(motions_of(known).shapes)
    shortlist_s = (time.process_time() - started_s) * _MANY / len(paths)
    baseline = f"Lasso {lasso_s:.0f} s; its LARS on our shortlist {shortlist_s:.0f} s"
    what = f"{_MANY:,} tracks against {len(paths):,}"
    for command, cost in costs.items():
        measured = f"{cost.cpu_s:.1f} s, {cost.peak_mb:.0f} MB"
        yield Figure(f"{what}: the whole of `tracks {command}`", "simulated", measured, "10 s")
    measured = f"{solving_s:.2f} s, {lasso_s / solving_s:.0f} times faster"
    yield Figure(f"{what}: the solving", "simulated", measured, "10 times", baseline)
    yield Figure(f"`tracks train` on {len(paths):,}", "simulated", f"{training.cpu_s:.1f} s")


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
