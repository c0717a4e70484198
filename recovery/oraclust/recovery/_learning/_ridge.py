"""Kernel ridge regression on one-hot labels, grown by each round's answers instead of refitted.

With A = K + λI over the labelled rows, it keeps a matrix W with WᵀW = A⁻¹, which new rows only
extend. The weights are A⁻¹Y, and row i's leave-one-out score is Yᵢ − (A⁻¹Y)ᵢ / (A⁻¹)ᵢᵢ.
"""

import numpy as np

from .._types import Clusters, Rows
from ._kernels import Kernel
from ._learner import Singles

_STEP = 256
_MOST_ROWS = 8000  # W is square, and its cost cubic


class Ridge:
    """A member of the committee. It learns from the first `_MOST_ROWS` labelled rows."""

    def __init__(self, kernel: Kernel, ridge: float = 0.02) -> None:
        self._ridge = ridge
        self._kernel = kernel
        self._rows: Rows = np.empty(0, dtype=np.intp)
        self._root = np.empty((0, 0), dtype=np.float32)
        self._weights = np.empty((0, 0), dtype=np.float32)
        self._diagonal = np.empty(0, dtype=np.float32)

    def fit(self, rows: Rows, clusters: Clusters, judged: Rows) -> Singles:
        known, size, classes = len(self._rows), min(len(rows), _MOST_ROWS), clusters.max() + 1
        self._rows, more = rows[:size], size - known
        self._weights = np.pad(self._weights, [(0, more), (0, classes - self._weights.shape[1])])
        if more:
            self._root, self._diagonal = (
                np.pad(x, (0, more)) for x in (self._root, self._diagonal)
            )
        for start in range(known, size, _STEP):
            self._extend(start, clusters[start : min(start + _STEP, size)])

        seen, unseen = judged[judged < size], judged[judged >= size]
        held_out = -self._weights[seen] / self._diagonal[seen, None]
        held_out[np.arange(len(seen)), clusters[seen]] += 1
        return np.concatenate([held_out, self.scores(rows[unseen])])

    def scores(self, rows: Rows) -> Singles:
        return self._kernel.times(rows, self._rows, self._weights)

    def _extend(self, start: int, clusters: Clusters) -> None:
        end = start + len(clusters)
        likeness = self._kernel.between(self._rows[:end], self._rows[start:end])
        root, across = self._root[:start, :start], likeness[:start]
        explained = root @ across
        # What is new in these rows. Rounding can push its spectrum below zero, so that is clipped.
        spectrum, axes = np.linalg.eigh(likeness[start:] - explained.T @ explained)
        whiten = (axes / np.sqrt(np.maximum(spectrum, 0) + self._ridge)).T
        self._root[start:end, :end] = added = np.hstack([-whiten @ (explained.T @ root), whiten])
        residuals = -across.T @ self._weights[:start]
        residuals[np.arange(len(clusters)), clusters] += 1
        self._weights[:end] += added.T @ (whiten @ residuals)
        self._diagonal[:end] += np.einsum("ij,ij->j", added, added)
