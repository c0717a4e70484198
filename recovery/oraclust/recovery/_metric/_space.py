"""Distances between rows, whichever way the user gives them. None builds an n × n matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
import scipy
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from .._types import Floats, Rows

Metric: TypeAlias = str | Callable[[Any, Any], float]

_CELLS_AT_ONCE = 2**20
_TRIAL_ROWS = 16
_SYMMETRY = 1e-6  # a relative difference that single precision explains
_NORMS = {"euclidean": 2, "minkowski": 2, "cityblock": 1, "chebyshev": np.inf}
_MOST_TREE_DIMENSIONS = 10
_THREADED_FROM = 20_000  # rows


class Space(ABC):
    """A symmetric dissimilarity on the rows.

    Attributes:
        power: The distances' root of this degree is taken to obey the triangle inequality. That
            only prunes searches, so if it is false, some rows are asked that need not be.
        is_norm: Whether the triangle inequality is certain.
    """

    power = 1
    is_norm = False

    @abstractmethod
    def between(self, rows: Rows, others: Rows) -> Floats:
        """Return the matrix of distances, or raise `InvalidInput`."""

    def around(self, row: int, others: Rows) -> Floats:
        """Return the distances from one row."""
        distances: Floats = self.between(np.array([row]), others)[0]
        return distances

    def nearest(self, rows: Rows, others: Rows, limit: float = np.inf) -> tuple[Floats, Rows]:
        """Return each row's distance to `others`, and the nearest. Beyond `limit`, any will do."""
        gaps, nearest = np.empty(len(rows)), np.empty(len(rows), dtype=np.intp)
        size = 1 + _CELLS_AT_ONCE // len(others)
        for block in (slice(start, start + size) for start in range(0, len(rows), size)):
            distances = self.between(rows[block], others)
            gaps[block], nearest[block] = distances.min(axis=1), others[distances.argmin(axis=1)]
        return gaps, nearest

    def confirm(self, rows: Rows, others: Rows) -> None:  # noqa: B027
        """Raise `InvalidInput` unless these pairs, on which a label rests, are symmetric."""

    def longest(self, first: Floats | float, second: float) -> Any:
        """Return the most that a triangle's third side can be."""
        return (first ** (1 / self.power) + second ** (1 / self.power)) ** self.power * (1 + 1e-9)


class _Named(Space):
    def __init__(self, points: NDArray[Any], name: str) -> None:
        self._name = name
        self._points = np.asarray(points, dtype=np.float64)
        self._settings: dict[str, Any] = {}
        ddof = min(1, len(points) - 1)
        self.is_norm = name in _NORMS
        self.power = 1 if self.is_norm else 2
        if name in (*_NORMS, "sqeuclidean", "cosine", "correlation"):
            # An exact change of scale, so that no square overflows or vanishes.
            self._points = np.ldexp(self._points, -np.frexp(np.abs(self._points).max())[1])
        elif name in ("seuclidean", "se", "s"):  # SciPy would estimate these anew in each call
            variances = self._points.var(axis=0, ddof=ddof)
            self._settings = {"V": np.where(variances > 0, variances, 1)}
        elif name in ("mahalanobis", "mahal", "mah"):
            self._settings = {
                "VI": np.linalg.pinv(np.atleast_2d(np.cov(self._points.T, ddof=ddof)))
            }
        try:
            self._measure(self._points[:1], self._points[:1])
        except ValueError:
            raise InvalidInput(
                f"{name!r} is no metric of scipy.spatial.distance.cdist, such as 'euclidean'"
            ) from None
        self.around(0, np.arange(len(points)))

    def between(self, rows: Rows, others: Rows) -> Floats:
        first, second = self._points.take(rows, axis=0), self._points.take(others, axis=0)
        return _checked(self._measure(first, second), rows, others, repr(self._name))

    def _measure(self, first: Floats, second: Floats) -> Floats:
        distances: Floats = scipy.spatial.distance.cdist(
            first, second, cast(Any, self._name), **self._settings
        )
        return distances

    def nearest(self, rows: Rows, others: Rows, limit: float = np.inf) -> tuple[Floats, Rows]:
        if not self.is_norm or self._points.shape[1] > _MOST_TREE_DIMENSIONS:
            return super().nearest(rows, others, limit)
        points, anchors = self._points.take(rows, axis=0), self._points.take(others, axis=0)
        bound = limit * (1 + 1e-9) + 1e-150  # the tree's own bound is strict
        boxed = np.ones(len(rows), dtype=bool)
        for values, held in zip(points.T, anchors.T, strict=True):
            boxed &= (held.min() - bound <= values) & (values <= held.max() + bound)
        gaps, at = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=np.intp)
        gaps[boxed], at[boxed] = scipy.spatial.KDTree(anchors, balanced_tree=False).query(
            points.compress(boxed, axis=0),
            p=_NORMS[self._name],
            distance_upper_bound=bound,
            workers=-1 if boxed.sum() > _THREADED_FROM else 1,
        )
        return gaps, others.take(at, mode="clip")


class _Precomputed(Space):
    def __init__(self, matrix: NDArray[Any]) -> None:
        if matrix.shape[0] != matrix.shape[1]:
            raise InvalidInput(
                f"precomputed distances must be a square matrix, not of the shape {matrix.shape}"
            )
        self._matrix, rows = matrix, np.arange(len(matrix))
        slack = _SYMMETRY * float(matrix.max())
        for block in np.array_split(rows, 1 + matrix.size // _CELLS_AT_ONCE):
            forth = _checked(matrix[block], block, rows, "the matrix")
            _check_symmetry(forth, matrix[:, block].T, block[:, None], rows, "the matrix")
        _check_diagonal(matrix.diagonal(), slack, "the matrix")

    def between(self, rows: Rows, others: Rows) -> Floats:
        return self._matrix[np.ix_(rows, others)].astype(np.float64)


class _Called(Space):
    def __init__(self, points: NDArray[Any], function: Callable[[Any, Any], float]) -> None:
        self._points = points
        self._function = function
        rows = np.unique(np.linspace(0, len(points) - 1, _TRIAL_ROWS).astype(np.intp))
        self._slack = _SYMMETRY * np.nan_to_num(self._call(rows, rows)).max(initial=0)
        trial = self.between(rows, rows)
        _check_symmetry(trial, trial.T, rows[:, None], rows, "the metric")
        _check_diagonal(trial.diagonal()[:1], self._slack, "the metric")

    def between(self, rows: Rows, others: Rows) -> Floats:
        distances = self._call(rows, others)
        distances[(-self._slack <= distances) & (distances < 0)] = 0  # rounding, as in 1 − cos
        return _checked(distances, rows, others, "the metric")

    def _call(self, rows: Rows, others: Rows) -> Floats:
        seconds = list(self._points[others])
        try:
            values = [[float(self._function(a, b)) for b in seconds] for a in self._points[rows]]
        except Exception as error:
            raise InvalidInput(f"the metric must return a number, but: {error!r}") from error
        return np.reshape(values, (len(rows), len(others)))

    def confirm(self, rows: Rows, others: Rows) -> None:
        for row, other in zip(rows[:, None], others[:, None], strict=True):
            forth, back = self.between(row, other), self.between(other, row)
            _check_symmetry(forth, back, row, other, "the metric")


def space_of(points: NDArray[Any], metric: Metric) -> Space:
    """Return the rows' space, or raise `InvalidInput` if a trial shows that it is none."""
    if callable(metric):
        return _Called(points, metric)
    if not isinstance(metric, str):
        raise InvalidInput(f"metric must be a name or a function, not {metric!r:.80}")
    return _Precomputed(points) if metric == "precomputed" else _Named(points, metric.lower())


def _checked(distances: Floats, rows: Rows, others: Rows, giver: str) -> Floats:
    if distances.size and not (distances.min() >= 0 and distances.max() < np.inf):
        at, to = np.argwhere(~((distances >= 0) & (distances < np.inf)))[0]
        raise InvalidInput(
            f"{giver} gives the distance {distances[at, to]} between the rows {rows[at]} and "
            f"{others[to]}, but a distance is finite and not negative"
        )
    return distances


def _check_symmetry(forth: Floats, back: Floats, rows: Rows, others: Rows, giver: str) -> None:
    if not (close := np.isclose(forth, back, _SYMMETRY, 1e-12 * forth.max(initial=0))).all():
        at = tuple(np.argwhere(~close)[0])
        row, other = (np.broadcast_to(x, forth.shape)[at] for x in (rows, others))
        raise InvalidInput(
            f"{giver} is not symmetric: it gives {forth[at]} from row {row} to row {other}, "
            f"and {back[at]} back"
        )


def _check_diagonal(distances: Floats, slack: float, giver: str) -> None:
    if distances[row := distances.argmax()] > slack:
        raise InvalidInput(
            f"{giver} gives {distances[row]} from row {row} to itself. Is it a similarity? "
            "A distance is 0 there."
        )
