"""CHEATREC's convex programs. Only this module imports cvxopt, which is under the GPL."""

from typing import Any

import numpy as np
from cvxopt import matrix, solvers, spmatrix

from .._types import Floats, Mask
from ._flat import squared_norms

_QUIET = {"show_progress": False}
_MOST_CONTACTS = 200  # outermost corners, to which the ellipsoid is fitted
_INSIDE = 0.99  # of a chord: on the very boundary, the next LP would have no solution
_SAFETY = 1e-9
_WORST_CONDITION = 1e5


class Polytope:
    """The hull of `corners`, which span their space, about an estimate of its centre of mass."""

    def __init__(self, corners: Floats, rng: np.random.Generator) -> None:
        self._rounding = _john_rounding(corners)
        rounded = corners @ self._rounding
        self._centre = _centre_of_mass(rounded, rng)
        self._corners = rounded - self._centre

    def holds(self, points: Floats, scale: float) -> Mask:
        """Return which points the hull holds when it is scaled about its centre.

        Each LP settles its own point, and all others that its cone or its half-space does.
        """
        points = points @ self._rounding - self._centre
        held = np.zeros(len(points), dtype=bool)
        todo = np.flatnonzero(
            squared_norms(points) <= scale**2 * squared_norms(self._corners).max()
        )
        while todo.size:
            targets = points[todo]
            weights, normal = _gauge(self._corners, targets[0])
            cone = self._corners[np.argsort(weights)[-points.shape[1] :]]
            if np.linalg.cond(cone) < _WORST_CONDITION:
                parts = targets @ np.linalg.inv(cone)
                held[todo] = (parts >= 0).all(axis=1) & (parts.sum(axis=1) <= scale - _SAFETY)
            todo = todo[1:][(~held[todo] & (targets @ normal <= scale))[1:]]
        return held


def _gauge(corners: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return the least weights that add `corners` up to `target`, and the facet that it faces."""
    count = len(corners)
    solution = solvers.lp(
        matrix(-target), matrix(np.asfortranarray(corners)), matrix(1.0, (count, 1)), options=_QUIET
    )
    if solution["z"] is None or solution["x"] is None:  # numerical trouble: settle nothing
        return np.ones(count), np.zeros(len(target))
    return np.maximum(np.ravel(solution["z"]), 1e-300), np.ravel(solution["x"])


def _john_rounding(corners: Floats) -> Floats:
    """Return the map that turns the least enclosing ellipsoid into a ball.

    That ellipsoid is the covariance of the weights u that maximise log det Σ uᵢ (sᵢ, 1)(sᵢ, 1)ᵀ.
    """
    contacts = corners[np.argsort(-squared_norms(corners))[: _MOST_CONTACTS + corners.shape[1]]]
    lifted, count = np.column_stack([contacts, np.ones(len(contacts))]), len(contacts)
    ridge = 1e-6 * np.eye(lifted.shape[1])

    def objective(u: Any = None, scale: Any = None) -> Any:
        if u is None:
            return 0, matrix(1 / count, (count, 1))
        if min(u) < 0:
            return None
        moments = lifted.T @ (np.array(u) * lifted) + ridge
        products = lifted @ np.linalg.solve(moments, lifted.T)
        terms = -float(np.linalg.slogdet(moments)[1]), matrix(-products.diagonal()[None, :])
        return terms if scale is None else (*terms, matrix(scale[0] * products**2))

    bounds = spmatrix(-1.0, range(count), range(count)), matrix(0.0, (count, 1))
    total = {"A": matrix(1.0, (1, count)), "b": matrix(1.0)}
    weights = np.ravel(solvers.cp(objective, *bounds, **total, options=_QUIET)["x"])
    spread = np.atleast_2d(np.cov(contacts.T, aweights=weights, ddof=0)) + ridge[1:, 1:]
    return np.linalg.inv(np.linalg.cholesky(spread)).T.astype(np.float64)


def _centre_of_mass(corners: Floats, rng: np.random.Generator) -> Floats:
    """Return the mean of a hit-and-run walk, whose every step is uniform on a random chord."""
    m = corners.shape[1]
    start = place = corners.mean(axis=0)
    total, steps = np.zeros(m), 20 + 2 * m**2
    for _ in range(steps):
        direction = rng.normal(size=corners.shape[1:2])
        # Each end is a weighted mean of corners, so no solver's error can take the walk outside.
        back, forth = (
            np.average(corners, 0, _gauge(corners - place, way)[0])
            for way in (-direction, direction)
        )
        place = place + _INSIDE * (back + rng.random() * (forth - back) - place)
        total += place
    centre: Floats = (start + total) / (1 + steps)
    return centre
