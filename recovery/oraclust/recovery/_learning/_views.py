"""The points in several scalings. Which of them suits the labels, only the answers can tell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from .._types import Rows
from ._learner import Singles

_SAMPLE = 4000
_MOST_AXES = 384
_LEADING_AXES = 40
_TABLE_WIDTH = 128  # wider than this, features are taken to be alike, as pixels or embeddings are


class Views:
    """Each view has a row for each point, and a median squared distance of about 1.

    Attributes:
        sample: A uniform sample of the rows, which sets the scalings.
        principal: The geometry as given, along its principal axes.
        leading: Only the main axes, which sheds noise where there are many.
    """

    def __init__(self, points: NDArray[np.floating[Any]], rng: np.random.Generator) -> None:
        self.sample: Rows = rng.permutation(len(points))[:_SAMPLE]
        self._points = points
        self._seed = int(rng.integers(2**31))
        self.principal = self._unit(self._rotated(self._scaled(by_feature=False), _MOST_AXES))
        self.leading = self.principal
        if self.principal.shape[1] > _LEADING_AXES:
            self.leading = self._unit(self.principal[:, :_LEADING_AXES].copy())

    @property
    def is_table(self) -> bool:
        """Whether single features may mean something."""
        return bool(self._points.shape[1] <= _TABLE_WIDTH)

    def whitened(self) -> Singles:
        """Return the main axes at equal variance, so that a faint direction can count."""
        axes = self.leading
        if self.is_table:
            axes = self._rotated(self._scaled(by_feature=True), _LEADING_AXES)
        variances = axes[self.sample].var(axis=0)
        return self._unit(axes / np.sqrt(variances + 1e-5 * variances.max() + 1e-30))

    def ranked(self) -> Singles:
        """Return each feature's rank, which is blind to units, skew and outliers."""
        ranks = np.empty(self._points.shape, dtype=np.float32)
        for feature, values in enumerate(self._points.T):
            levels, counts = np.unique(values[self.sample], return_counts=True)
            ranks[:, feature] = np.interp(values, levels, np.cumsum(counts) - counts / 2)
        return self._unit(ranks)

    def features(self) -> Singles:
        """Return the features as they are, at unit variance."""
        return self._scaled(by_feature=True)

    def _scaled(self, by_feature: bool) -> Singles:
        """Return the points about their median, and within ±2, in single precision."""
        points = self._points
        middle = np.median(points[self.sample] / 2, axis=0)  # halved, so that nothing overflows
        reach = np.maximum(points.max(axis=0) / 2 - middle, middle - points.min(axis=0) / 2)
        reach = np.where(reach > 0, reach if by_feature else reach.max(), 1)
        scaled = np.empty(points.shape, dtype=np.float32)
        for start in range(0, len(points), _SAMPLE):
            block = slice(start, start + _SAMPLE)
            scaled[block] = (points[block] / 2 - middle) / reach
        if by_feature:
            spreads = scaled[self.sample].std(axis=0)
            scaled /= np.where(spreads > 1e-15, spreads, 1)
        return scaled

    def _rotated(self, points: Singles, most: int) -> Singles:
        sample = points[self.sample].astype(np.float64)
        if not np.ptp(sample, axis=0).any():
            return points[:, :most]
        axes = PCA(min(most, *sample.shape), random_state=self._seed).fit(sample).components_
        rotated: Singles = points @ axes.T.astype(np.float32)
        return rotated

    def _unit(self, view: Singles) -> Singles:
        """Scale `view` in place."""
        sample = view[self.sample].astype(np.float64)
        distances = np.linalg.norm(sample - np.roll(sample, 1, axis=0), axis=1)
        typical = np.median(distances[distances > 0]) if distances.any() else 1
        view /= max(typical, 1e-15 * float(max(view.max(), -view.min())))
        return view


def squared_distances(first: Singles, second: Singles) -> Singles:
    """Return the matrix of them, by one product."""
    distances: Singles = first @ (-2 * second.T)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)
