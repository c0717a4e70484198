"""The rule of inference: which points a set of points in one cluster implies.

Let K be the convex hull of points sᵢ known to be in a cluster. In every seminorm, each point of
K + γ(K − K) is within γ · diam(K) of K, so under the margin it is in that cluster too. That region
is the set of y for which

    min ‖a‖₁ subject to Σ aᵢ (sᵢ, 1) = (y, 1)    is at most 1 + 2γ.

Only `_verified` has to be right for the labels to be right: it checks each claim from the points
themselves. All else merely finds candidates, and a point that it misses is asked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._types import Floats, Mask, Rows
from ._flat import squared_norms
from ._simplex import Bases, Slabs, descend, extremes

_BATCH_CELLS = 2**18  # entries of a batch's inverses, which then stay in the processor's cache
_BATCH_PRICES = 2**21  # corners × targets: many corners mean small batches, to share slabs sooner
_SCREENED_AT_ONCE = 4096
_LANDMARKS = 128
_SHARED_SLABS = 16
_SAFETY = 1e-12


class Proofs(NamedTuple):
    """Implied points, each with the corners and weights that imply it."""

    points: Rows
    corners: Rows
    weights: Floats


class Region:
    """What `corners` imply under a margin of `gamma`. They are whitened, and span their space."""

    def __init__(self, corners: Floats, gamma: float) -> None:
        self._limit = 1 + 2 * gamma
        self._corners = _lift(corners)
        count, d = self._corners.shape
        self._batch = max(16, min(_BATCH_CELLS // d**2, _BATCH_PRICES // count))
        basis = spanning(corners)
        self._inverse = np.linalg.inv(self._corners[basis].T).astype(np.float64)
        # Each target starts from the basis of the most similar landmark: a target solved before.
        self._landmarks = np.ones((1, d))
        self._starts = Bases(basis[:, None], self._inverse[:, :, None])
        self._shared = Slabs.around(self._corners, np.empty((0, d)), self._limit)

    def prove(self, points: Floats) -> Iterator[Proofs]:
        """Yield the whitened `points` that are implied, batch by batch."""
        targets = _lift(points)
        for start in range(0, len(points), window := max(self._batch, _SCREENED_AT_ONCE)):
            todo = np.arange(start, min(start + window, len(points)))
            while (todo := todo[~self._screened(targets.take(todo, axis=0))]).size:
                size = self._batch if len(self._landmarks) > 1 else min(self._batch, _LANDMARKS)
                batch, todo = todo[:size], todo[size:]
                if (batch := batch[~self._far_out(targets.take(batch, axis=0))]).size:
                    proven, corners, weights = self._solve(targets.take(batch, axis=0))
                    yield Proofs(batch[proven], corners[proven], weights[proven])

    def _screened(self, targets: Floats) -> Mask:
        """Try the slabs that excluded earlier targets, and keep those that exclude most."""
        misses = self._shared.miss(targets @ self._shared.normals.T)
        if len(targets):
            self._shared = self._shared.take(np.argsort(-misses.sum(axis=0))[:_SHARED_SLABS])
        return np.asarray(misses.any(axis=1))

    def _far_out(self, targets: Floats) -> Mask:
        """Try for each target the slab that faces it."""
        slabs = Slabs.around(self._corners, targets, self._limit)
        outside = slabs.miss(squared_norms(targets))
        self._shared = self._shared.join(slabs.take(np.flatnonzero(outside)[:_SHARED_SLABS]))
        return outside

    def _solve(self, targets: Floats) -> tuple[Mask, Rows, Floats]:
        start = self._starts.take(extremes(self._landmarks, targets)[0])
        by_column = targets.T.copy()
        bases, excluding = descend(self._corners, by_column, start, self._limit)
        if len(self._landmarks) == 1:
            self._landmarks = targets / np.sqrt(squared_norms(targets))[:, None]
            self._starts = bases
        slabs = Slabs.around(self._corners, excluding[:_SHARED_SLABS], self._limit)
        self._shared = self._shared.join(slabs)
        corners, weights = bases.corners.T, bases.weights(by_column).T
        return self._verified(targets, corners, weights), corners, weights

    def _verified(self, targets: Floats, corners: Rows, weights: Floats) -> Mask:
        """Check the weights, charging for whatever of the target they fail to reproduce."""
        reproduced = np.einsum("bi,bij->bj", weights, self._corners.take(corners, axis=0))
        residuals = targets - reproduced
        costs = np.abs(weights).sum(axis=1) + np.abs(residuals @ self._inverse.T).sum(axis=1)
        verified: Mask = costs <= self._limit * (1 - _SAFETY)
        return verified


def spanning(points: Floats) -> Rows:
    """Return the positions of `points` that form a large simplex of full dimension."""
    residuals = _lift(points)
    chosen = np.empty(residuals.shape[1], dtype=np.intp)
    for step in range(len(chosen)):
        chosen[step] = squared_norms(residuals).argmax()
        axis = residuals[chosen[step]] / np.linalg.norm(residuals[chosen[step]])
        residuals -= np.outer(residuals @ axis, axis)
    return chosen


def _lift(points: Floats) -> Floats:
    lifted = np.ones((len(points), points.shape[1] + 1))
    lifted[:, :-1] = points
    return lifted
