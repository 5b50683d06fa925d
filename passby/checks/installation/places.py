"""Where each node seems to stand, by when it hears the vehicles.

A node in the wrong place is late by more for slow vehicles than for fast ones, and early for those
that go the other way. A node with a wrong clock is late by the same for all.
"""

from collections.abc import Iterator, Sequence
from statistics import linear_regression

import numpy as np

from central_hub.fusion.calibration import outlier_residuals
from passby.checks.result import Mistake
from roadside.arrays import Floats
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.site import Site

SCATTER_S = 0.25  # of a healthy node's votes about a vehicle's straight line
LEAST_SHIFT_M = 3.0  # no healthy node seemed more than 2 m off on validation scenes
LEAST_FIT = 0.3  # chance gives about 0.15
IN_PLACE_SHARE = 0.7  # of its best fit anywhere
SEARCH_M = 30.0  # beyond the ends of the site
STEP_M = 0.25
LAGS_S = np.arange(-5, 5, 0.02)


class Timings:
    def __init__(self, site: Site, votes: Sequence[Vote], vehicles: Sequence[Vehicle]) -> None:
        self._nodes = [node.id for node in site.nodes]
        self._positions_m = np.array([node.position_m for node in site.nodes])
        self._vehicles = [vehicle for vehicle in vehicles if vehicle.speed_kmh]
        self._votes_s = [
            np.sort([-np.inf, *(v.time.timestamp() for v in votes if v.node == node), np.inf])
            for node in self._nodes
        ]
        self._places_m = np.arange(
            self._positions_m.min() - SEARCH_M, self._positions_m.max() + SEARCH_M, STEP_M
        )
        lines = self._lines(without=None)
        fits = np.array([self._fit(at, lines, self._places_m) for at in range(len(self._nodes))])
        self._apparent_m = self._places_m[fits.argmax(axis=1)]
        self._heard = fits.max(axis=1) >= LEAST_FIT
        given = self._places_m.searchsorted(self._positions_m)
        own_fits = fits[np.arange(len(fits)), given]
        self._in_place = own_fits >= np.maximum(IN_PLACE_SHARE * fits.max(axis=1), LEAST_FIT)
        self.agreement = float(own_fits.sum())  # each node adds up to 1

    def are_in_place(self, nodes: Sequence[str]) -> bool:
        return all(self._in_place[self._nodes.index(node)] for node in nodes)

    def likely_swaps(self) -> list[tuple[str, str]]:
        """Each node that fits badly, with the one where it seems to be; then with those nearest."""
        likely, beside = set(), set()
        for at in np.flatnonzero(~self._in_place):
            if len(self._votes_s[at]) > LEAST_FIT * len(self._vehicles):
                apparent = np.abs(self._positions_m - self._apparent_m[at]).argsort()[0]
                likely.add((min(at, apparent), max(at, apparent)))
                nearest = np.abs(self._positions_m - self._positions_m[at]).argsort()[:3]
                beside |= {(min(at, other), max(at, other)) for other in nearest}
        pairs = sorted(likely) + sorted(beside - likely)
        return [(self._nodes[one], self._nodes[two]) for one, two in pairs if one != two]

    def mistakes(self) -> Iterator[Mistake]:
        shifts_m = self._apparent_m - self._positions_m
        shifts_m = outlier_residuals(self._positions_m, shifts_m, self._heard, LEAST_SHIFT_M)
        for at, node in enumerate(self._nodes):
            if self._heard[at] and abs(shifts_m[at]) < LEAST_SHIFT_M:
                continue
            lines = self._lines(without=node)
            by_place = self._fit(at, lines, self._places_m).max()
            by_lag = self._fit(at, lines, self._positions_m[at], LAGS_S)
            if by_lag.max() >= max(by_place, LEAST_FIT):
                lag_s = LAGS_S[by_lag.argmax()]
                way = "ahead" if lag_s > 0 else "behind"
                detail = f"{node}'s clock is {abs(lag_s):.1f} s {way}"
                yield Mistake("clock", (node,), detail, "Check chrony on its board")
            elif self._heard[at]:
                given_m, found_m = self._positions_m[at], self._positions_m[at] + shifts_m[at]
                detail = f"{node} hears traffic at position {found_m:.0f} m, not at {given_m:g} m"
                yield Mistake("position", (node,), detail, "Measure and correct its position_m")
            else:
                detail = f"{node} does not hear the vehicles that the others hear"
                yield Mistake("unheard", (node,), detail, "Check its sensors and its clock")

    def _lines(self, without: str | None) -> Floats:
        """Each vehicle's time at position 0 and its slowness, by least squares."""
        positions_m = dict(zip(self._nodes, self._positions_m, strict=True))
        lines = []
        for vehicle in self._vehicles:
            passes = zip(vehicle.nodes, vehicle.passed_s, strict=True)
            points = [(positions_m[node], at_s) for node, at_s in passes if node != without]
            if len({place_m for place_m, _ in points}) > 1:
                slowness, zero_s = linear_regression(*zip(*points, strict=True))
                lines.append((vehicle.time.timestamp() + zero_s, slowness))
        return np.reshape(lines, (-1, 2))

    def _fit(
        self, node: int, lines: Floats, places_m: Floats, lags_s: Floats | float = 0.0
    ) -> Floats:
        """For each place or lag, about what share of the vehicles the node voted on just then."""
        due_s = lines[:, :1] + lines[:, 1:] * places_m + lags_s
        votes_s = self._votes_s[node]
        after = votes_s.searchsorted(due_s)
        errors_s = np.minimum(votes_s[after] - due_s, due_s - votes_s[after - 1])
        return np.exp(-((errors_s / SCATTER_S) ** 2) / 2).sum(axis=0) / max(len(lines), 1)
