"""The coordinates of the report's pictures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.recovery import Origin, Result

_MOST_UNASKED, _MOST_ASKED = 4000, 1500
_SIDES = np.array([640, 400])
_INSET = 10
_CHART = np.array([400, 160])


class Dot(NamedTuple):
    """A row's place in the picture of the points."""

    row: int
    x: float
    y: float


def dots(result: Result) -> list[Dot]:
    """Return a sample of the rows, on their two main axes. The asked ones come last."""
    order = np.random.default_rng(0).permutation(len(result.labels))
    asked = (result.origin == Origin.ASKED)[order]
    rows = np.r_[order[~asked][:_MOST_UNASKED], order[asked][:_MOST_ASKED]]
    flat = _flattened(result.points[rows].astype(np.float64))
    low, high = np.quantile(flat, [0.002, 0.998], axis=0)
    slack = 0.05 * (high - low)  # an outlier is drawn at the edge, and does not shrink the rest
    flat = np.clip(flat, low - slack, high + slack)
    spans = np.ptp(flat, axis=0)
    shares = np.divide(flat - flat.min(axis=0), spans, out=np.full_like(flat, 0.5), where=spans > 0)
    x, y = (_INSET + np.abs([0, 1] - shares) * (_SIDES - 2 * _INSET)).round(1).T
    return list(map(Dot, rows.tolist(), x.tolist(), y.tolist()))


def _flattened(points: NDArray[np.float64]) -> NDArray[np.float64]:
    points = points / (np.abs(points).max() or 1)  # or squares could overflow
    if points.shape[1] > 2:
        from sklearn.utils.extmath import randomized_svd

        left, sizes, _ = randomized_svd(points - points.mean(axis=0), 2, random_state=0)
        points = left * sizes
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


class Curve(NamedTuple):
    """What was unresolved after each round, on a logarithmic scale."""

    corners: list[tuple[float, float]]
    levels: list[tuple[int, float]]
    """Each power of ten, and its height."""
    queries: int


def curve(result: Result) -> Curve:
    """Return the recovery's progress."""
    total = len(result.labels)
    queries, unresolved = np.array([(0, total), *result.history]).T

    def heights(counts: NDArray[np.float64]) -> list[float]:
        shares = 1 - np.log1p(counts) / np.log1p(total)
        return list((_CHART[1] * shares).round(1).tolist())

    across = (_CHART[0] * queries / max(1, queries[-1])).round(1).tolist()
    levels = [0, *(10**power for power in range(1, len(str(total))))]
    return Curve(
        list(zip(across, heights(unresolved), strict=True)),
        list(zip(levels, heights(np.array(levels)), strict=True)),
        int(queries[-1]),
    )
