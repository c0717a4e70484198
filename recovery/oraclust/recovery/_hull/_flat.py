"""A cluster's affine hull, and well-conditioned coordinates in it.

This is the one place that decides what floating point can tell apart. Feature j has the tolerance
√m · eps · (max|xⱼ| + 16 · range of xⱼ) over the cluster's asked points: the first term for the
rounding of the input, the second for ours. A feature that is constant there must match exactly.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Mask

_SMALLEST_TOLERANCE = 1e-140  # of a feature's largest value; keeps every square finite


class Flat:
    """The affine hull of `points`, which were stored with relative precision `eps`."""

    def __init__(self, points: Floats, eps: float) -> None:
        extent = np.ptp(points, axis=0)
        varies = extent > 0
        tolerance = np.sqrt(varies.sum()) * eps * (np.abs(points).max(axis=0) + 16 * extent)
        self._tolerance: Floats = varies * np.maximum(tolerance, _SMALLEST_TOLERANCE)
        self._origin = points[0]
        self._scale = varies / np.maximum(tolerance, _SMALLEST_TOLERANCE)
        offsets = (points - self._origin) * self._scale
        self._centre = offsets.mean(axis=0)
        axes = _principal_axes(offsets)
        self._axes = axes[:, np.abs((offsets - self._centre) @ axes).max(axis=0) > 1]
        self._fills_space = self._axes.shape[1] == varies.sum()

    def in_reach(self, features: Floats, members: Floats, gamma: float) -> Mask:
        """Return which points lie in the flat and in the `members`' bounding box, widened."""
        low, high = members.min(axis=0), members.max(axis=0)
        reach = gamma * (high - low) + self._tolerance
        inside = np.ones(features.shape[1], dtype=bool)
        for values, least, most in zip(features, low - reach, high + reach, strict=True):
            inside &= (least <= values) & (values <= most)
        if not self._fills_space:
            inside[inside] = self._holds(features.compress(inside, axis=1).T)
        return inside

    def _holds(self, points: Floats) -> Mask:
        offsets = points - self._origin
        offsets *= self._scale
        offsets -= self._centre
        offsets -= (self._axes @ (self._axes.T @ offsets.T)).T  # by feature, as points are stored
        return squared_norms(offsets) <= 1

    def whitening(self, sample: Floats) -> "Whitening":
        """Return coordinates in the flat in which `sample` has mean 0 and unit covariance."""
        offsets = (sample - self._origin) * self._scale
        axes = self._axes @ _principal_axes(offsets @ self._axes)
        matrix = self._scale[:, None] * axes / (offsets @ axes).std(axis=0)
        return Whitening(self._origin, matrix, sample)


class Whitening:
    """An affine map that centres `sample`. It subtracts a stored point first, which is exact for
    nearby values, so a small cluster far from zero keeps its digits.
    """

    def __init__(self, origin: Floats, matrix: Floats, sample: Floats) -> None:
        self._origin = origin
        self._matrix = matrix
        self._centre = ((sample - origin) @ matrix).mean(axis=0)

    def __call__(self, points: Floats) -> Floats:
        whitened: Floats = self._matrix.T @ (points - self._origin).T
        whitened -= self._centre[:, None]
        return whitened.T


def scaled_features(points: NDArray[Any]) -> Floats:
    """Return a row for each feature, scaled exactly, by a power of two, to about ±1."""
    features = np.array(points.T, dtype=np.float64, order="C")
    _, exponents = np.frexp(np.abs(features).max(axis=1, keepdims=True))
    np.ldexp(features, -exponents, out=features)
    return features


def squared_norms(vectors: Floats) -> Floats:
    """Return each row's squared length."""
    norms: Floats = np.einsum("ij,ij->i", vectors, vectors)
    return norms


def _principal_axes(points: Floats) -> Floats:
    return np.linalg.svd(points - points.mean(axis=0), full_matrices=False).Vh.T
