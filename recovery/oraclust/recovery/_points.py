"""Checks the user's points, once, at the edge."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oraclust.errors import InvalidInput


def as_points(X: ArrayLike) -> NDArray[np.floating[Any]]:
    """Return `X` as a finite n × m array: float32 if it was no finer than that, else float64.

    Raises:
        InvalidInput: naming the row and column of the first value at fault.
    """
    try:
        cells = np.ma.filled(X.astype(float), np.nan) if np.ma.is_masked(X) else np.asarray(X)  # type: ignore[union-attr]
    except ValueError as error:
        raise InvalidInput(_ragged(X) or f"X is not a table of numbers: {error}") from None
    if cells.ndim and not len(cells):
        raise InvalidInput("X has no rows")
    if cells.ndim != 2:
        raise InvalidInput(
            f"X must have one row for each point, but its shape is {cells.shape}. "
            "For a single feature, pass X.reshape(-1, 1)."
        )
    if not cells.shape[1]:
        raise InvalidInput("X has no columns")

    columns = list(getattr(X, "columns", range(cells.shape[1])))
    points = _as_floats(cells, columns)
    if not (finite := np.isfinite(points)).all():
        row, column = np.argwhere(~finite)[0]
        raise InvalidInput(
            f"X has {cells[row, column]} in row {row}, column {columns[column]!r}. "
            "Fill in a finite number, or drop the row."
        )
    if cells.dtype.kind in "iu" and np.abs(points).max() > 2**53:
        for name, given, rounded in zip(columns, cells.T, points.T, strict=True):
            if len(np.unique(rounded)) < len(np.unique(given)):
                raise InvalidInput(
                    f"X has integers in column {name!r} that are too large for floating point to "
                    "tell apart. Subtract the column's minimum."
                )
    return points


def as_objects(X: Any) -> NDArray[Any]:
    """Return an array of points that may be anything. Those of a table are its rows."""
    if isinstance(X, str | bytes) or not (isinstance(X, Sequence) or hasattr(X, "__array__")):
        raise InvalidInput(f"X must be a list or an array of points, not {X!r:.80}")
    points = np.fromiter(X, object) if isinstance(X, Sequence) else np.asarray(X)
    if not (points.ndim and len(points)):
        raise InvalidInput("X has no rows")
    return points


def _ragged(X: Any) -> str | None:
    widths = [np.size(np.asarray(row, dtype=object)) for row in X]
    for row, width in enumerate(widths):
        if width != widths[0]:
            return f"X is ragged: row {row} has {width} values, but row 0 has {widths[0]}"
    return None


def _as_floats(cells: NDArray[Any], columns: Sequence[object]) -> NDArray[np.floating[Any]]:
    if cells.dtype.kind in "cmMV":
        raise InvalidInput(f"X must hold real numbers, not {cells.dtype}")
    coarse = cells.dtype.kind == "f" and cells.dtype.itemsize <= 4
    try:
        return cells.astype(np.float32 if coarse else np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        row, column = next(at for at, cell in np.ndenumerate(cells) if not _is_number(cell))
        raise InvalidInput(
            f"X has {str(cells[row, column])!r} in row {row}, column {columns[column]!r}, "
            "which is not a number. Encode that column as numbers, or leave it out."
        ) from None


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError, OverflowError):
        return False
    return True
