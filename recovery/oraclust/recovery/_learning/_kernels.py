"""Measures of how alike two rows are."""

from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.neighbors import NearestNeighbors

from .._types import Rows
from ._learner import Singles
from ._views import squared_distances

_CACHED_CELLS = 2**19
_FAINTEST = -30  # exponent: beyond it lie subnormal numbers, which are very slow
_NEIGHBOURS = 9
_LEAK = 0.015  # of a random walk's mass at each step


class Kernel(Protocol):
    """A positive semi-definite function of two rows, at most about 1."""

    def between(self, rows: Rows, others: Rows) -> Singles:
        """Return its matrix."""

    def times(self, rows: Rows, others: Rows, weights: Singles) -> Singles:
        """Return `between(rows, others) @ weights`, in little memory."""


class Gaussian:
    """exp(−`sharpness` × squared distance) in a view."""

    def __init__(self, view: Singles, sharpness: float) -> None:
        self._view = view
        self._sharpness = sharpness

    def between(self, rows: Rows, others: Rows) -> Singles:
        return self._of(self._view[rows], self._view[others])

    def times(self, rows: Rows, others: Rows, weights: Singles) -> Singles:
        centres = self._view[others]
        blocks = np.array_split(rows, 1 + len(rows) // max(512, _CACHED_CELLS // len(others)))
        return np.concatenate([self._of(self._view[block], centres) @ weights for block in blocks])

    def _of(self, points: Singles, centres: Singles) -> Singles:
        values = squared_distances(points, centres)
        values *= -self._sharpness
        return np.exp(np.maximum(values, _FAINTEST, out=values), out=values)


class Graph:
    """How readily a walk along near neighbours leads from one row to another.

    It follows the shape of the unlabelled data. It is exact among the `anchors`, as the regularised
    inverse of their graph's Laplacian, and any other row is a mix of its nearest anchors.
    """

    def __init__(self, view: Singles, anchors: Rows) -> None:
        count = min(_NEIGHBOURS, len(anchors))
        distances, nearest = NearestNeighbors(n_neighbors=count).fit(view[anchors]).kneighbors(view)
        closeness = (distances / (distances[:, -1:] + 1e-12)) ** 2

        def by_anchor(weights: Singles) -> sparse.csr_array:
            starts = count * np.arange(len(view) + 1)
            shape = len(view), len(anchors)
            return sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape, np.float32)

        links = by_anchor(np.exp(-3 * closeness))[anchors].toarray()
        np.fill_diagonal(links, 0)
        links += links.T
        scale = 1 / np.sqrt(links.sum(axis=1) + 1e-3)
        laplacian = 1e-7 - scale * links * scale[:, None]  # no zeros, or subnormals would arise
        np.fill_diagonal(laplacian, 1 + _LEAK)
        factor, _ = lapack.spotrf(laplacian.T, overwrite_a=True)
        upper, _ = lapack.spotri(factor, overwrite_c=True)
        self._walks: Singles = np.ascontiguousarray(upper + np.triu(upper, 1).T)
        self._walks /= np.median(self._walks.diagonal())
        shares = 1 / (closeness + 1e-3) ** 2
        self._mixes = by_anchor(shares / shares.sum(axis=1, keepdims=True))

    def between(self, rows: Rows, others: Rows) -> Singles:
        values: Singles = self._mixes[rows] @ (self._mixes[others] @ self._walks).T
        return values

    def times(self, rows: Rows, others: Rows, weights: Singles) -> Singles:
        values: Singles = self._mixes[rows] @ (self._walks @ (self._mixes[others].T @ weights))
        return values
