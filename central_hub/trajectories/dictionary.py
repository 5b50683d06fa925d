"""Explains a shape by a few of the known ones. A shape is a row of points in a plane.

Columns of unit length would forget where a lane lies. So each problem is posed around the shape
to be explained: a column is a known shape's offset from it, over one constant, and the target is
zero over that constant. The coefficients must then cancel the offsets, and add up to about one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from central_hub.trajectories.solvers import SOLVERS, Solver, solve_half
from roadside.arrays import Floats, Indices

# Chosen by leaving one out of the even-numbered tracks of CROSS, I-5 and VMT.
SHORTLIST = 16  # the nearest shapes; the penalty would drop those further off anyway
GAMMA = 0.002
_CONSTANT = 4.0  # in distances to the nearest few shapes
_NEAREST_FEW = 3
_BATCH = 512  # bounds the memory for distances


@dataclass(frozen=True)
class Explanation:
    """A row for each shape."""

    atoms: Indices  # the shortlist, nearest first
    coefficients: Floats
    residuals: Floats  # if only the route of each of those atoms is used; 1 explains nothing
    routes: Indices
    distances: Floats  # to a blend of that route's shapes: the root mean square over the points


@dataclass(frozen=True)
class Dictionary:
    shapes: Floats
    routes: Indices
    along: float = 1.0  # what an offset along a shape counts for, beside one across it
    solver: Solver = "half"
    nonzeros: int | None = None

    def explain(self, shapes: Floats) -> Explanation:
        """One of its own shapes is explained by the others, or none could be an outlier."""
        parts = []
        for batch, squares in self._batches(shapes, self.along):
            atoms, frames = self._shortlist(squares), _frames(batch, self.along)
            offsets = (self.shapes[atoms] - batch[:, None]).swapaxes(1, 2) @ frames.mT
            parts.append(self._solve(atoms, offsets.swapaxes(1, 2).reshape(*atoms.shape, -1)))
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Explanation(*map(np.concatenate, columns))

    def nearest_distances(self, shapes: Floats) -> Floats:
        """To the nearest other shape, with offsets along it counted in full."""
        atoms = np.concatenate([squares.argmin(axis=1) for _, squares in self._batches(shapes, 1)])
        return np.sqrt(((self.shapes[atoms] - shapes) ** 2).sum(axis=2).mean(axis=1))

    def _batches(self, shapes: Floats, along: float) -> Iterator[tuple[Floats, Floats]]:
        """With their squared distances to the known shapes: infinite to a shape's own copy."""
        middle = self.shapes.mean(axis=(0, 1))  # squares of map coordinates would lose precision
        terms = _terms(self.shapes - middle)
        for first in range(0, len(shapes), _BATCH):
            batch = shapes[first : first + _BATCH]
            squares = _squares(batch - middle, _frames(batch, along), terms)
            nearest = squares.argmin(axis=1)
            apart = np.abs(self.shapes[nearest] - batch).max(axis=(1, 2))
            is_own = apart <= 1e-6 * np.ptp(batch, axis=1).max(axis=1)
            squares[is_own, nearest[is_own]] = np.inf
            yield batch, squares

    def _shortlist(self, squares: Floats) -> Indices:
        count = min(SHORTLIST, len(self.shapes) - 1)
        atoms = squares.argpartition(count)[:, :count]
        return np.take_along_axis(atoms, np.take_along_axis(squares, atoms, 1).argsort(), 1)

    def _solve(self, atoms: Indices, offsets: Floats) -> Explanation:
        rows = np.arange(len(atoms))
        apart = np.linalg.norm(offsets, axis=2)
        # Exact copies in the dictionary must not shrink the unit to nothing.
        unit = apart[:, :_NEAREST_FEW].mean(axis=1) + 1e-3 * apart[:, -1] + 1e-12
        columns = np.dstack([offsets / (_CONSTANT * unit[:, None, None]), np.ones(atoms.shape)])
        lengths = np.linalg.norm(columns, axis=2)
        columns = (columns / lengths[:, :, None]).astype(np.float32)
        targets = np.zeros_like(columns[:, 0])
        targets[:, -1] = 1
        if self.nonzeros:
            x = solve_half(columns, targets, GAMMA, self.nonzeros)
        else:
            x = SOLVERS[self.solver](columns, targets, GAMMA)

        routes = self.routes[atoms]
        same_route = routes[:, :, None] == routes[:, None]
        residuals = np.linalg.norm((same_route * x[:, None]) @ columns - targets[:, None], axis=2)
        best = residuals.argmin(axis=1)
        # A blend cannot reach beyond its route, as negative coefficients could.
        shares = same_route[rows, best] * (np.abs(x) / lengths + 1e-9)
        shares /= shares.sum(axis=1, keepdims=True)
        missed = (shares[:, None] @ offsets)[:, 0]
        distances = np.sqrt(np.vecdot(missed, missed) / self.shapes.shape[1])
        return Explanation(atoms, x, residuals, routes[rows, best], distances)


def distances_among(shapes: Floats, along: float) -> Floats:
    """From each shape to each, as the dictionary measures it."""
    shapes = shapes - shapes.mean(axis=(0, 1))
    squares = _squares(shapes, _frames(shapes, along), _terms(shapes))
    return np.sqrt(np.maximum(squares, 0) / shapes.shape[1])


def _frames(shapes: Floats, along: float) -> Floats:
    """At each point, the matrix that shrinks what lies along the shape."""
    tangents = np.gradient(shapes, axis=1)
    tangents /= np.maximum(np.linalg.norm(tangents, axis=2, keepdims=True), 1e-12)
    return np.eye(2) - (1 - along) * tangents[..., :, None] * tangents[..., None, :]


def _terms(shapes: Floats) -> Floats:
    """Each shape's products and coordinates, so that all distances are one matrix product."""
    products = shapes[..., :, None] * shapes[..., None, :]
    return np.hstack([products.reshape(len(shapes), -1), shapes.reshape(len(shapes), -1)])


def _squares(shapes: Floats, frames: Floats, terms: Floats) -> Floats:
    metrics = frames @ frames
    weighed = (metrics @ shapes[..., None]).reshape(len(shapes), -1)
    factors = np.hstack([metrics.reshape(len(shapes), -1), -2 * weighed])
    squares = factors @ terms.T
    squares += np.vecdot(weighed, shapes.reshape(len(shapes), -1))[:, None]
    return squares
