"""The points in the forms that assumptions take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oraclust.errors import InvalidInput

from ._features import Features, as_features

_MOST_DENSE_CELLS = 2**28


class Axes(NamedTuple):
    """The index and the columns' names of a data frame, where it has them."""

    rows: Any = None
    columns: list[object] | None = None

    @classmethod
    def of(cls, X: Any) -> "Axes":
        """Return those of `X`, which may be anything."""
        columns = list(X.columns) if hasattr(X, "shape") and hasattr(X, "columns") else None
        return cls(X.index if hasattr(X, "iloc") else None, columns)

    def points(self, X: Any) -> NDArray[np.floating[Any]]:
        """Return later points, unless their columns have other names."""
        if (columns := self.of(X).columns) not in (None, self.columns):
            raise InvalidInput(
                f"X must have the columns {self.columns!r:.200}, not {columns!r:.200}"
            )
        return as_points(X)


def as_points(X: Any) -> NDArray[np.floating[Any]]:
    """Return `X` as a finite n × m array: float32 if it was no finer than that, else float64.

    Raises:
        InvalidInput: naming the column at fault.
    """
    features, need = as_features(X), "but a margin or other assumption needs"
    points: NDArray[np.floating[Any]] = features.values
    if features.sparse:
        if points.shape[0] * points.shape[1] > _MOST_DENSE_CELLS:
            raise InvalidInput(
                f"X is sparse, {need} it dense, and it has over {_MOST_DENSE_CELLS:,} cells"
            )
        points = features.values.toarray()
    for at in features.categories:
        raise InvalidInput(
            f"the column {features.names[at]!r} holds categories, {need} numbers. Leave it out, "
            "or assume nothing."
        )
    if (missing := np.isnan(points)).any():
        row, at = np.argwhere(missing)[0]
        raise InvalidInput(
            f"a value is missing in row {row}, column {features.names[at]!r}, {need} them all. "
            "Fill it in, or assume nothing."
        )
    return points


def as_objects(X: Any) -> NDArray[Any]:
    """Return an array of points that may be anything. Those of a table are its rows."""
    if isinstance(X, Features):
        return as_points(X)
    if isinstance(X, str | bytes) or not (isinstance(X, Sequence) or hasattr(X, "__array__")):
        raise InvalidInput(f"X must be a list or an array of points, not {X!r:.80}")
    points = np.fromiter(X, object) if isinstance(X, Sequence) else np.asarray(X)
    if not (points.ndim and len(points)):
        raise InvalidInput("X has no rows")
    return points
